/* When to ask the gateway for the time, and when a peer instead. */
#ifndef FS_CLOCK_ASKING_H
#define FS_CLOCK_ASKING_H

#include "clock/clock.h"

typedef enum {
    FS_ASK_NOBODY,
    FS_ASK_GATEWAY,
    FS_ASK_PEER,
} fs_ask;

typedef struct {
    uint32_t gateway_ms, gateway_gap_ms;
    uint32_t peer_ms, peer_gap_ms;
    bool is_unanswered; /* by the gateway */
} fs_asking;

/* Asks at once and then ever less often. Call after every connection to a broker. */
void fs_asking_start(fs_asking *asking, uint32_t now_ms);
/* Whom to ask now. */
fs_ask fs_asking_next(fs_asking *asking, const fs_clock *clock, uint32_t now_ms);
void fs_asking_answered(fs_asking *asking);
/* A better source has spoken, so nobody need be asked for a while. */
void fs_asking_postpone(fs_asking *asking, uint32_t now_ms);

#endif
