/* Which broker to try next, and when. Broker 0 is the preferred one. */
#ifndef FS_MQTT_DIALER_H
#define FS_MQTT_DIALER_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t random;
    uint8_t count; /* of brokers */
    uint8_t next;
    uint8_t tried;         /* in this round of the list */
    uint8_t failed_rounds; /* in a row */
    uint8_t returns;       /* attempts to go back, since the preferred broker last worked */
    int8_t pings_to_stay;  /* on a spare broker; below 0 when overdue */
} fs_dialer;

/* Returns the broker to try, and sets how long it has to answer. */
uint8_t fs_dialer_attempt(fs_dialer *dialer, uint32_t *patience_ms);
/* Whether a refusal lets the next attempt start early: each round of the list takes its time. */
bool fs_dialer_has_untried(const fs_dialer *dialer);
/* The pause after a refusal or the end of a session. */
uint32_t fs_dialer_pause_ms(fs_dialer *dialer);
void fs_dialer_connected(fs_dialer *dialer);
/* `broker` has answered a ping. Returns whether to leave it now and try the list from the top,
 * which waits a while for a moment that `is_quiet`. */
bool fs_dialer_confirmed(fs_dialer *dialer, uint8_t broker, bool is_quiet);

#endif
