/* An MQTT 3.1.1 client on a bare byte stream: bytes in, events and bytes out.
 *
 * A serial line has no notion of a connection, so a session starts whenever CONNECT is sent;
 * whatever carries the stream to the broker opens a new connection on seeing one. */
#ifndef FS_MQTT_CLIENT_H
#define FS_MQTT_CLIENT_H

#include "base/status.h"
#include "mqtt/outbox.h"
#include "mqtt/parser.h"

#define FS_MQTT_MAX_CLIENT_ID 23 /* the length that every broker must accept */

typedef struct {
    const uint8_t *bytes;
    size_t size;
} fs_span;

typedef enum {
    FS_MQTT_BEST_EFFORT, /* QoS 0 */
    FS_MQTT_RETAINED,    /* QoS 0, kept by the broker for later subscribers */
    FS_MQTT_DURABLE,     /* QoS 1, kept by us through outages until acknowledged */
} fs_mqtt_delivery;

typedef struct {
    enum {
        FS_MQTT_NOTHING,
        FS_MQTT_CONNECTED, /* a clean session: subscribe now */
        FS_MQTT_MESSAGE,
    } kind;
    fs_span payload; /* valid until the next byte is received */
} fs_mqtt_event;

typedef struct {
    fs_outbox durable;
    fs_outbox fleeting;
    fs_mqtt_parser parser;
    uint8_t client_id[FS_MQTT_MAX_CLIENT_ID];
    uint8_t client_id_size;
    bool connecting;
    bool online;
    bool awaiting_pong;
    bool awaiting_puback; /* ever since the last ping */
    bool sending_durable;
    uint16_t unsent_of_packet;
    uint16_t last_packet_id;
    uint32_t deadline_ms; /* of the next CONNECT, the next ping, or its answer */
    uint32_t backoff_ms;
    uint32_t last_four_bytes;
    uint32_t random;
    uint32_t malformed;
} fs_mqtt;

void fs_mqtt_init(fs_mqtt *client, fs_span client_id, uint32_t seed, uint32_t now_ms);
void fs_mqtt_tick(fs_mqtt *client, uint32_t now_ms);
fs_mqtt_event fs_mqtt_receive(fs_mqtt *client, uint8_t byte, uint32_t now_ms);
size_t fs_mqtt_transmit(fs_mqtt *client, uint8_t *out, size_t capacity);

FS_CHECKED fs_status fs_mqtt_subscribe(fs_mqtt *client, fs_span filter);
FS_CHECKED fs_status fs_mqtt_publish(fs_mqtt *client, fs_span topic, fs_span payload,
                                     fs_mqtt_delivery delivery);

#endif
