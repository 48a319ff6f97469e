#include "agent/gauge.h"

#include "agent/fixed.h"

enum {
    WIDENING_BITS = 9
}; /* The dead band grows by its own width every 512 levels. */

static int32_t height_of(const fs_agent_site *site, int16_t level) {
    const int32_t above = (int32_t)level - site->onset_level;
    return site->onset_level < site->clear_level ? -above : above;
}

/* Far from the onset level a change matters less, so the band is wider there. */
static bool is_news(const fs_gauge *gauge, const fs_agent_site *site) {
    const int32_t widening = (site->dead_band * fs_size_of(gauge->height)) >> WIDENING_BITS;
    return fs_size_of(gauge->height - gauge->told_height) > site->dead_band + widening ||
           gauge->untold_steps >= site->heartbeat;
}

void fs_gauge_init(fs_gauge *gauge) {
    gauge->height = gauge->rise = gauge->told_height = 0;
    gauge->untold_steps = INT16_MAX;
    gauge->started = gauge->present = gauge->surging = false;
}

uint8_t fs_gauge_step(fs_gauge *gauge, const fs_agent_site *site, int16_t level) {
    const bool was_present = gauge->present;
    const bool was_surging = gauge->surging;
    gauge->present = level != FS_AGENT_MISSING;
    gauge->rise = 0;
    if (gauge->untold_steps < INT16_MAX) {
        gauge->untold_steps++;
    }
    if (!gauge->present) {
        return FS_NEWS_NONE;
    }

    const int32_t exact = height_of(site, level);
    const int32_t height = fs_within(exact, FS_HEIGHT_LIMIT);
    gauge->rise = (int16_t)(was_present ? height - gauge->height : 0);
    gauge->height = (int16_t)height;
    gauge->started = true;
    gauge->surging = exact >= (was_surging ? height_of(site, site->clear_level) : 0);
    if (gauge->surging == was_surging && !is_news(gauge, site)) {
        return FS_NEWS_NONE;
    }
    gauge->told_height = gauge->height;
    gauge->untold_steps = 0;
    if (gauge->surging == was_surging) {
        return FS_NEWS_LEVEL;
    }
    return gauge->surging ? FS_NEWS_ONSET : FS_NEWS_END;
}
