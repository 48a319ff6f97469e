#include "clock/asking.h"

#include "base/timing.h"

#define FIRST_GAP_MS 500U
#define URGENT_GAP_MS 16000U /* at the most with no time, and at the least with a poor clock */
#define LONGEST_GAP_MS 256000U
#define GROWTH_MS 24U     /* of the error between two answers */
#define PATIENCE_MS 4000U /* with the gateway */
#define PEER_GAP_MS 80000U

static uint32_t least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static uint32_t settled_gap_ms(const fs_clock *clock) {
    const uint32_t gap_ms = clock->is_set ? fs_clock_holds_for(clock, GROWTH_MS) : 0;
    return gap_ms < URGENT_GAP_MS ? URGENT_GAP_MS : least(gap_ms, LONGEST_GAP_MS);
}

void fs_asking_start(fs_asking *asking, uint32_t now_ms) {
    *asking = (fs_asking){.gateway_ms = now_ms, .gateway_gap_ms = FIRST_GAP_MS};
}

fs_ask fs_asking_next(fs_asking *asking, const fs_clock *clock, uint32_t now_ms) {
    if (fs_due(now_ms, asking->gateway_ms)) {
        const uint32_t gap_ms = least(asking->gateway_gap_ms, settled_gap_ms(clock));
        asking->gateway_ms = now_ms + gap_ms;
        asking->gateway_gap_ms = 2 * gap_ms;
        if (!asking->is_unanswered) {
            asking->is_unanswered = true;
            asking->peer_ms = now_ms + PATIENCE_MS;
            asking->peer_gap_ms = PATIENCE_MS;
        }
        return FS_ASK_GATEWAY;
    }
    if (!asking->is_unanswered || !fs_due(now_ms, asking->peer_ms)) {
        return FS_ASK_NOBODY;
    }
    asking->peer_gap_ms = clock->is_set ? PEER_GAP_MS : least(2 * asking->peer_gap_ms, PEER_GAP_MS);
    asking->peer_ms = now_ms + asking->peer_gap_ms;
    return FS_ASK_PEER;
}

void fs_asking_answered(fs_asking *asking) {
    asking->is_unanswered = false;
}

void fs_asking_postpone(fs_asking *asking, uint32_t now_ms) {
    asking->is_unanswered = false;
    asking->gateway_ms = now_ms + PEER_GAP_MS;
}
