#include "trust/guard.h"

#include "base/timing.h"

#define WINDOW_BITS 16U
#define SKEW_MS (INT64_C(2) * FS_GUARD_CLOCK_ERROR_MS)
#define OLDEST_DATE_MS 30000
#define OLDEST_ECHO_MS 5000
#define LARGEST_SETBACK_MS 100
#define LONGEST_SILENCE_MS 600000U
#define SWEEP_EVERY_MS 60000U
#define UNKNOWN (-1)

void fs_guard_init(fs_guard *guard, uint32_t epoch, uint32_t now_ms) {
    fs_clear(guard, sizeof *guard);
    guard->remembers_from_ms = 1;
    guard->epoch = epoch;
    guard->local_ms = now_ms;
    guard->sweep_ms = now_ms;
}

static uint32_t silence_ms(const fs_guard *guard, const fs_window *window) {
    return window->seen == 0 ? UINT32_MAX : (uint32_t)guard->uptime_ms - window->heard_ms;
}

static void forget(fs_guard *guard, fs_window *window) {
    const int64_t heard_ms = guard->uptime_ms - silence_ms(guard, window);
    if (window->seen != 0 && heard_ms >= guard->remembers_from_ms) {
        guard->remembers_from_ms = heard_ms + 1;
    }
    window->seen = 0;
}

void fs_guard_tick(fs_guard *guard, uint32_t now_ms) {
    if (!fs_due(now_ms, guard->local_ms)) {
        return;
    }
    guard->uptime_ms += now_ms - guard->local_ms;
    guard->local_ms = now_ms;
    if (!fs_due(now_ms, guard->sweep_ms)) {
        return;
    }
    /* An open window would take an undated frame however long it had been held back. */
    guard->sweep_ms = now_ms + SWEEP_EVERY_MS;
    for (unsigned i = 0; i < FS_GUARD_WINDOWS; i++) {
        if (silence_ms(guard, &guard->windows[i]) > LONGEST_SILENCE_MS) {
            forget(guard, &guard->windows[i]);
        }
    }
}

/* A clock that is set back must not make our stamps look younger. Ages allow for a small setback,
 * and after a large one we disown the earlier dates. */
static void follow_clock(fs_guard *guard, int64_t utc_ms) {
    const int64_t offset_ms = utc_ms - guard->uptime_ms;
    if (offset_ms < guard->highest_offset_ms - LARGEST_SETBACK_MS) {
        guard->offset_from = guard->sequence;
    } else if (offset_ms < guard->highest_offset_ms) {
        return;
    }
    guard->highest_offset_ms = offset_ms;
}

fs_stamp fs_guard_stamp(fs_guard *guard, int64_t utc_ms) {
    if (utc_ms >= 0) {
        follow_clock(guard, utc_ms);
    }
    return (fs_stamp){.epoch = guard->epoch,
                      .sequence = guard->sequence++,
                      .time_ms = utc_ms < 0 ? guard->uptime_ms : utc_ms,
                      .is_dated = utc_ms >= 0};
}

int32_t fs_guard_age(const fs_guard *guard, const fs_stamp *own) {
    if (own->epoch != guard->epoch || (own->is_dated && own->sequence < guard->offset_from)) {
        return UNKNOWN;
    }
    const int64_t offset_ms = own->is_dated ? guard->highest_offset_ms : 0;
    const int64_t age_ms = guard->uptime_ms + offset_ms - own->time_ms;
    return age_ms >= 0 && age_ms <= OLDEST_ECHO_MS ? (int32_t)age_ms : UNKNOWN;
}

/* A sender that restarts, or runs through 16 bits of sequence, is a stranger again. So nothing
 * wraps within a window. */
static uint32_t stream_of(const fs_id *sender, const fs_stamp *stamp) {
    const uint32_t parts[] = {sender->word[0], sender->word[1], sender->word[2],
                              sender->word[3], stamp->epoch,    (uint32_t)(stamp->sequence >> 16)};
    uint32_t hash = 0;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        uint32_t state = hash ^ parts[i];
        hash = fs_random(&state);
    }
    return hash;
}

static fs_window *find(fs_guard *guard, uint32_t stream) {
    for (unsigned i = 0; i < FS_GUARD_WINDOWS; i++) {
        if (guard->windows[i].stream == stream && guard->windows[i].seen != 0) {
            return &guard->windows[i];
        }
    }
    return NULL;
}

static fs_window *replace_quietest(fs_guard *guard, uint32_t stream, uint16_t sequence) {
    fs_window *quietest = guard->windows;
    for (unsigned i = 1; i < FS_GUARD_WINDOWS; i++) {
        if (silence_ms(guard, &guard->windows[i]) > silence_ms(guard, quietest)) {
            quietest = &guard->windows[i];
        }
    }
    forget(guard, quietest);
    quietest->stream = stream;
    quietest->newest = sequence;
    return quietest;
}

static bool may_have_seen(const fs_window *window, uint16_t sequence) {
    const unsigned behind = (unsigned)window->newest - sequence;
    return sequence <= window->newest &&
           (behind >= WINDOW_BITS || ((unsigned)window->seen >> behind & 1U) != 0);
}

static void mark(fs_window *window, uint16_t sequence) {
    if (sequence > window->newest) {
        const unsigned ahead = (unsigned)sequence - window->newest;
        window->seen = (uint16_t)(ahead < WINDOW_BITS ? (unsigned)window->seen << ahead : 0U);
        window->newest = sequence;
    }
    window->seen |= (uint16_t)(1U << (window->newest - sequence));
}

/* The most that the frame's age can be, as far as its seal proves one. */
static int64_t proven_age_ms(const fs_guard *guard, const fs_seal *seal, int64_t utc_ms) {
    if (seal->role != FS_SEAL_PLAIN) {
        return fs_guard_age(guard, &seal->echo);
    }
    return seal->stamp.is_dated && utc_ms >= 0 ? utc_ms - seal->stamp.time_ms + SKEW_MS : UNKNOWN;
}

fs_freshness fs_guard_admit(fs_guard *guard, const fs_id *sender, const fs_seal *seal,
                            int64_t utc_ms) {
    const uint32_t stream = stream_of(sender, &seal->stamp);
    const uint16_t sequence = (uint16_t)seal->stamp.sequence;
    fs_window *window = find(guard, stream);
    if (window != NULL && may_have_seen(window, sequence)) {
        return FS_REPLAYED;
    }
    const int64_t age_ms = proven_age_ms(guard, seal, utc_ms);
    if (age_ms > OLDEST_DATE_MS || (age_ms < 0 && seal->role != FS_SEAL_PLAIN)) {
        return FS_LATE;
    }
    const bool is_ahead = window != NULL && sequence > window->newest;
    if (!is_ahead && (age_ms < 0 || guard->uptime_ms - age_ms < guard->remembers_from_ms)) {
        return FS_UNPROVEN;
    }
    if (window == NULL) {
        window = replace_quietest(guard, stream, sequence);
    }
    mark(window, sequence);
    window->heard_ms = (uint32_t)guard->uptime_ms;
    return FS_FRESH;
}
