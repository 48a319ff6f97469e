/* Tells fresh frames from replayed ones, in bounded memory and with or without UTC.
 *
 * The guard remembers every frame that it has taken since `remembers_from_ms`, in a window for
 * each sender. Forgetting a window moves that moment on, and at boot it is the present. So a frame
 * is new if it is ahead of its sender's window, or if it is in no window and was provably made
 * since that moment. The proof is its date, or an echo of a stamp of our own. */
#ifndef FS_TRUST_GUARD_H
#define FS_TRUST_GUARD_H

#include "trust/seal.h"

#define FS_GUARD_WINDOWS 32
#define FS_GUARD_CLOCK_ERROR_MS 500 /* a clock that may be further off counts as no UTC */
#define FS_NO_UTC (-1)

typedef struct {
    uint32_t stream;   /* a hash of the sender, its epoch and its sequence's upper bits */
    uint32_t heard_ms; /* the low bits of the uptime */
    uint16_t newest;   /* the low bits of the sequence */
    uint16_t seen;     /* bit n stands for `newest` - n; 0 in a free window */
} fs_window;

typedef struct {
    int64_t uptime_ms;
    int64_t remembers_from_ms; /* an uptime */
    uint64_t sequence;
    /* UTC less the uptime: its highest in any stamp from this sequence on. */
    int64_t highest_offset_ms;
    uint64_t offset_from;
    uint32_t epoch;
    uint32_t local_ms; /* when `uptime_ms` was right */
    uint32_t sweep_ms;
    fs_window windows[FS_GUARD_WINDOWS];
} fs_guard;

typedef enum {
    FS_FRESH,    /* and now remembered */
    FS_UNPROVEN, /* only its sender can tell */
    FS_LATE,     /* by its date, unless one of the two clocks is wrong */
    FS_REPLAYED,
} fs_freshness;

/* `epoch` must differ from that of every earlier boot. */
void fs_guard_init(fs_guard *guard, uint32_t epoch, uint32_t now_ms);
/* The other functions take this for the present. Call at least once a day. */
void fs_guard_tick(fs_guard *guard, uint32_t now_ms);

/* Here and below, `utc_ms` is the present or FS_NO_UTC. */
fs_stamp fs_guard_stamp(fs_guard *guard, int64_t utc_ms);
/* The most that this stamp's age can be; negative unless it is ours, of this boot, and recent. */
int32_t fs_guard_age(const fs_guard *guard, const fs_stamp *own);
/* The seal must be authentic. */
FS_CHECKED fs_freshness fs_guard_admit(fs_guard *guard, const fs_id *sender, const fs_seal *seal,
                                       int64_t utc_ms);

#endif
