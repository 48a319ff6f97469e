#include "node/uplink.h"

#define MAX_INBOX_TOPIC (sizeof "foreshock//inbox/" - 1 + FS_WIRE_SETTINGS_MAX_FLEET + FS_ID_DIGITS)
#define MAX_TOPIC (MAX_INBOX_TOPIC + 16) /* a message's name is shorter than that */

_Static_assert(2 + MAX_INBOX_TOPIC + FS_WIRE_MAX_FRAME <= FS_MQTT_MAX_BODY,
               "every message can be received");

static fs_span written(const fs_writer *writer) {
    return (fs_span){writer->bytes, writer->size};
}

static fs_writer begin_topic(const fs_uplink *uplink, uint8_t *buffer) {
    fs_writer topic = fs_writer_on(buffer, MAX_TOPIC);
    fs_write_text(&topic, "foreshock/");
    fs_write_bytes(&topic, uplink->settings->fleet, uplink->settings->fleet_count);
    return topic;
}

static fs_span topic_of_node(const fs_uplink *uplink, const fs_id *node, uint8_t *buffer) {
    fs_writer topic = begin_topic(uplink, buffer);
    fs_write_text(&topic, node == NULL ? "/ring" : "/inbox/");
    fs_id_write_hex(&topic, node, node == NULL ? 0 : FS_ID_DIGITS);
    return written(&topic);
}

static fs_status publish(fs_uplink *uplink, fs_span topic, const fs_message *message,
                         fs_mqtt_delivery delivery) {
    uint8_t frame[FS_WIRE_MAX_FRAME];
    const fs_span payload = {frame, fs_wire_encode(message, frame, sizeof frame)};
    return fs_mqtt_publish(&uplink->mqtt, topic, payload, delivery);
}

void fs_uplink_init(fs_uplink *uplink, const fs_wire_settings *settings, uint32_t now_ms) {
    uint8_t buffer[FS_MQTT_MAX_CLIENT_ID];
    fs_writer client_id = fs_writer_on(buffer, sizeof buffer);
    fs_write_text(&client_id, "fs");
    fs_id_write_hex(&client_id, &settings->id, FS_MQTT_MAX_CLIENT_ID - 2);
    fs_mqtt_init(&uplink->mqtt, written(&client_id), settings->id.word[2], now_ms);
    uplink->settings = settings;
}

fs_status fs_uplink_listen(fs_uplink *uplink) {
    uint8_t buffer[MAX_TOPIC];
    const fs_status status =
        fs_mqtt_subscribe(&uplink->mqtt, topic_of_node(uplink, &uplink->settings->id, buffer));
    if (status != FS_OK) {
        return status;
    }
    return fs_mqtt_subscribe(&uplink->mqtt, topic_of_node(uplink, NULL, buffer));
}

fs_status fs_uplink_to_gateway(fs_uplink *uplink, const fs_message *message,
                               fs_mqtt_delivery delivery) {
    uint8_t buffer[MAX_TOPIC];
    fs_writer topic = begin_topic(uplink, buffer);
    fs_write_text(&topic, "/up/");
    fs_id_write_hex(&topic, &uplink->settings->id, FS_ID_DIGITS);
    fs_write_text(&topic, "/");
    fs_write_text(&topic, fs_wire_name(message->kind));
    return publish(uplink, written(&topic), message, delivery);
}

fs_status fs_uplink_to_node(fs_uplink *uplink, const fs_id *to, const fs_message *message) {
    /* These are offered again until they fit, so they can leave room for what is sent only once. */
    const bool can_wait = message->kind == FS_WIRE_MULTICAST ||
                          message->kind == FS_WIRE_SUBSCRIBE ||
                          (message->kind == FS_WIRE_PEERS && !message->as.peers.welcome);
    if (can_wait && fs_outbox_room(&uplink->mqtt.fleeting) < FS_OUTBOX_SIZE * 2 / 3) {
        return FS_FULL;
    }
    uint8_t buffer[MAX_TOPIC];
    return publish(uplink, topic_of_node(uplink, to, buffer), message,
                   to == NULL ? FS_MQTT_RETAINED : FS_MQTT_BEST_EFFORT);
}
