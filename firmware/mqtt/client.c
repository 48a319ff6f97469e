#include "mqtt/client.h"

#include "base/timing.h"

enum {
    CONNECT = 0x10,
    PUBLISH = 0x30,
    PUBACK = 0x40,
    SUBSCRIBE = 0x82,
    SUBACK = 0x90,
    PINGREQ = 0xC0,
    PINGRESP = 0xD0,
};
enum {
    FLAG_RETAIN = 0x01,
    FLAG_QOS_1 = 0x02,
    FLAG_DUPLICATE = 0x08
};

#define CONNACK_ACCEPTED 0x20020000U
#define PROTOCOL_LEVEL 4
#define CLEAN_SESSION 0x02
#define SUBSCRIPTION_REFUSED 0x80
#define KEEPALIVE_S 60
#define PING_EVERY_MS 20000U
#define PONG_WITHIN_MS 10000U
#define FIRST_BACKOFF_MS 2000U
#define LAST_BACKOFF_MS 32000U

/* Appends the fixed header, if the whole packet will fit. */
static bool begin_packet(fs_outbox *outbox, uint8_t first_byte, size_t length) {
    const bool is_long = length > 0x7F;
    const uint8_t header[] = {first_byte, (uint8_t)(is_long ? length | 0x80U : length),
                              (uint8_t)(length >> 7)};
    const size_t header_size = is_long ? 3 : 2;
    if (header_size + length > fs_outbox_room(outbox)) {
        return false;
    }
    fs_outbox_append(outbox, header, header_size);
    return true;
}

static void append_u16(fs_outbox *outbox, size_t value) {
    const uint8_t bytes[] = {(uint8_t)(value >> 8), (uint8_t)value};
    fs_outbox_append(outbox, bytes, sizeof bytes);
}

static void append_string(fs_outbox *outbox, fs_span text) {
    append_u16(outbox, text.size);
    fs_outbox_append(outbox, text.bytes, text.size);
}

static size_t stored_u16(fs_outbox *outbox, size_t offset) {
    return (size_t)*fs_outbox_at(outbox, offset) << 8 | *fs_outbox_at(outbox, offset + 1);
}

static uint16_t next_packet_id(fs_mqtt *client) {
    client->last_packet_id = (uint16_t)(client->last_packet_id % UINT16_MAX + 1); /* never 0 */
    return client->last_packet_id;
}

static void rewind_unacknowledged(fs_outbox *durable) {
    for (size_t at = 0; at < durable->sent; at += fs_outbox_packet_size(durable, at)) {
        *fs_outbox_at(durable, at) |= FLAG_DUPLICATE;
    }
    durable->sent = 0;
}

static void start_session(fs_mqtt *client, uint32_t now_ms) {
    static const uint8_t greeting[] = {
        0, 4, 'M', 'Q', 'T', 'T', PROTOCOL_LEVEL, CLEAN_SESSION, 0, KEEPALIVE_S};
    client->online = false;
    client->connecting = true;
    client->unsent_of_packet = 0;
    client->parser.stage = FS_AT_FIRST_BYTE;
    client->fleeting.used = 0;
    client->fleeting.sent = 0;
    client->awaiting_puback = false;
    rewind_unacknowledged(&client->durable);

    (void)begin_packet(&client->fleeting, CONNECT, sizeof greeting + 2 + client->client_id_size);
    fs_outbox_append(&client->fleeting, greeting, sizeof greeting);
    append_string(&client->fleeting, (fs_span){client->client_id, client->client_id_size});

    client->deadline_ms = now_ms + fs_jittered(&client->random, client->backoff_ms);
    if (client->backoff_ms < LAST_BACKOFF_MS) {
        client->backoff_ms *= 2;
    }
}

void fs_mqtt_init(fs_mqtt *client, fs_span client_id, uint32_t seed, uint32_t now_ms) {
    fs_clear(client, sizeof *client);
    fs_writer id = fs_writer_on(client->client_id, sizeof client->client_id);
    fs_write_bytes(&id, client_id.bytes, client_id.size);
    client->client_id_size = (uint8_t)id.size;
    client->random = seed;
    client->backoff_ms = FIRST_BACKOFF_MS;
    start_session(client, now_ms);
}

/* Pings go out on a timer whatever else is sent: only their answer shows that the link works.
 * It may work again after losing durable packets, and only a new session sends those again. */
void fs_mqtt_tick(fs_mqtt *client, uint32_t now_ms) {
    if (!fs_due(now_ms, client->deadline_ms)) {
        return;
    }
    if (!client->online || client->awaiting_pong || client->awaiting_puback) {
        start_session(client, now_ms);
    } else if (begin_packet(&client->fleeting, PINGREQ, 0)) {
        client->awaiting_pong = true;
        client->awaiting_puback = client->durable.sent > 0;
        client->deadline_ms = now_ms + PONG_WITHIN_MS;
    }
}

/* The link has shown that it works, so the next failure is retried soon. */
static void on_pong(fs_mqtt *client, uint32_t now_ms) {
    client->backoff_ms = FIRST_BACKOFF_MS;
    client->awaiting_pong = false;
    client->deadline_ms = now_ms + PING_EVERY_MS;
}

/* Acknowledgements come in the order of sending, so any other id means that a packet was lost. */
static bool on_puback(fs_mqtt *client, fs_reader *body) {
    fs_outbox *durable = &client->durable;
    if (durable->used == 0 || durable->sent < fs_outbox_packet_size(durable, 0)) {
        return false;
    }
    const size_t topic_at = fs_outbox_header_size(durable, 0);
    const size_t id_at = topic_at + 2 + stored_u16(durable, topic_at);
    if (fs_read_uint(body, 2) != stored_u16(durable, id_at)) {
        return false;
    }
    fs_outbox_release(durable, fs_outbox_packet_size(durable, 0));
    client->awaiting_puback = false;
    return true;
}

/* Returns false for a packet that no sound session would have brought. */
static bool on_packet(fs_mqtt *client, fs_mqtt_event *event, uint32_t now_ms) {
    fs_reader body = fs_reader_on(client->parser.body, client->parser.length);
    switch (client->parser.first_byte) {
    case PUBLISH:
    case PUBLISH | FLAG_RETAIN:
        (void)fs_read_span(&body, (size_t)fs_read_uint(&body, 2));
        if (!body.failed) {
            *event = (fs_mqtt_event){FS_MQTT_MESSAGE, {body.next, body.left}};
        }
        return !body.failed;
    case PUBACK:
        return on_puback(client, &body);
    case SUBACK:
        return body.left == 3 && body.next[2] != SUBSCRIPTION_REFUSED;
    case PINGRESP:
        on_pong(client, now_ms);
        return true;
    default:
        return false;
    }
}

/* The tail of the old session may still be on the line, so look for the four bytes of an
 * accepting CONNACK rather than trusting the framing. */
static bool completes_connack(fs_mqtt *client, uint8_t byte) {
    client->last_four_bytes = client->last_four_bytes << 8 | byte;
    return client->connecting && client->last_four_bytes == CONNACK_ACCEPTED;
}

fs_mqtt_event fs_mqtt_receive(fs_mqtt *client, uint8_t byte, uint32_t now_ms) {
    fs_mqtt_event event = {FS_MQTT_NOTHING, {NULL, 0}};
    if (!client->online) {
        if (completes_connack(client, byte)) {
            client->connecting = false;
            client->online = true;
            client->awaiting_pong = false;
            client->deadline_ms = now_ms + PING_EVERY_MS;
            event.kind = FS_MQTT_CONNECTED;
        }
        return event;
    }
    const fs_parse_result result = fs_mqtt_parse(&client->parser, byte);
    if (result == FS_PARSE_OVERSIZE) {
        client->malformed++;
    } else if (result == FS_PARSE_BROKEN ||
               (result == FS_PARSE_PACKET && !on_packet(client, &event, now_ms))) {
        client->malformed++;
        client->online = false;
        client->deadline_ms = now_ms + fs_jittered(&client->random, client->backoff_ms / 4);
    }
    return event;
}

/* Durable packets go first, but never into the middle of another. */
static bool choose_packet(fs_mqtt *client) {
    client->sending_durable = client->online && client->durable.sent < client->durable.used;
    fs_outbox *outbox = client->sending_durable ? &client->durable : &client->fleeting;
    if (outbox->sent == outbox->used) {
        return false;
    }
    client->unsent_of_packet = (uint16_t)fs_outbox_packet_size(outbox, outbox->sent);
    return true;
}

size_t fs_mqtt_transmit(fs_mqtt *client, uint8_t *out, size_t capacity) {
    size_t size = 0;
    while (size < capacity && (client->unsent_of_packet > 0 || choose_packet(client))) {
        fs_outbox *outbox = client->sending_durable ? &client->durable : &client->fleeting;
        out[size++] = *fs_outbox_at(outbox, outbox->sent++);
        client->unsent_of_packet--;
    }
    fs_outbox_release(&client->fleeting, client->fleeting.sent);
    return size;
}

fs_status fs_mqtt_subscribe(fs_mqtt *client, fs_span filter) {
    static const uint8_t qos_0 = 0;
    if (!client->online) {
        return FS_OFFLINE;
    }
    if (!begin_packet(&client->fleeting, SUBSCRIBE, 2 + 2 + filter.size + 1)) {
        return FS_FULL;
    }
    append_u16(&client->fleeting, next_packet_id(client));
    append_string(&client->fleeting, filter);
    fs_outbox_append(&client->fleeting, &qos_0, 1);
    return FS_OK;
}

fs_status fs_mqtt_publish(fs_mqtt *client, fs_span topic, fs_span payload,
                          fs_mqtt_delivery delivery) {
    static const uint8_t first_bytes[] = {
        [FS_MQTT_BEST_EFFORT] = PUBLISH,
        [FS_MQTT_RETAINED] = PUBLISH | FLAG_RETAIN,
        [FS_MQTT_DURABLE] = PUBLISH | FLAG_QOS_1,
    };
    const bool durable = delivery == FS_MQTT_DURABLE;
    if (!durable && !client->online) {
        return FS_OFFLINE;
    }
    fs_outbox *outbox = durable ? &client->durable : &client->fleeting;
    const size_t length = 2 + topic.size + (durable ? 2 : 0) + payload.size;
    if (!begin_packet(outbox, first_bytes[delivery], length)) {
        return FS_FULL;
    }
    append_string(outbox, topic);
    if (durable) {
        append_u16(outbox, next_packet_id(client));
    }
    fs_outbox_append(outbox, payload.bytes, payload.size);
    return FS_OK;
}
