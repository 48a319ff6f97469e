#include "mqtt/dialer.h"

#include "base/timing.h"

#define FIRST_PATIENCE_MS 2000U
#define FIRST_PAUSE_MS 125U
#define FIRST_STAY_PINGS 3U
#define MOST_DOUBLINGS 4
#define MOST_OVERDUE_PINGS 6

static uint8_t doubled(uint8_t doublings) {
    return doublings < MOST_DOUBLINGS ? (uint8_t)(doublings + 1) : doublings;
}

uint8_t fs_dialer_attempt(fs_dialer *dialer, uint32_t *patience_ms) {
    if (!fs_dialer_has_untried(dialer)) {
        dialer->tried = 0;
        dialer->failed_rounds = doubled(dialer->failed_rounds);
    }
    dialer->tried++;
    *patience_ms = fs_jittered(&dialer->random, FIRST_PATIENCE_MS << dialer->failed_rounds);
    const uint8_t broker = dialer->next;
    dialer->next = broker + 1 < dialer->count ? (uint8_t)(broker + 1) : 0;
    return broker;
}

bool fs_dialer_has_untried(const fs_dialer *dialer) {
    return dialer->tried < dialer->count;
}

uint32_t fs_dialer_pause_ms(fs_dialer *dialer) {
    const uint32_t pause_ms = fs_dialer_has_untried(dialer)
                                  ? FIRST_PAUSE_MS
                                  : FIRST_PATIENCE_MS / 4 << dialer->failed_rounds;
    return fs_jittered(&dialer->random, pause_ms);
}

void fs_dialer_connected(fs_dialer *dialer) {
    dialer->pings_to_stay =
        (int8_t)fs_jittered(&dialer->random, FIRST_STAY_PINGS << dialer->returns);
}

bool fs_dialer_confirmed(fs_dialer *dialer, uint8_t broker, bool is_quiet) {
    dialer->tried = 0;
    dialer->failed_rounds = 0;
    if (broker == 0) {
        dialer->returns = 0;
        return false;
    }
    dialer->next = 0;
    dialer->pings_to_stay--;
    if (dialer->pings_to_stay > (is_quiet ? 0 : -MOST_OVERDUE_PINGS)) {
        return false;
    }
    dialer->returns = doubled(dialer->returns);
    return true;
}
