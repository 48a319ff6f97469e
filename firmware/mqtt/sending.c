/* What the client writes: CONNECT, SUBSCRIBE and PUBLISH, and the order in which they leave. */
#include "mqtt/client.h"
#include "mqtt/packets.h"

enum {
    CLEAN_SESSION = 0x02,
    WILL_AT_QOS_1 = 0x0C,
    HAS_PASSWORD = 0x40,
    HAS_USER = 0x80,
};

#define LOGIN_FIELDS 5
#define CONTROL_ROOM 18U /* so that a full outbox still takes a ping and four PUBACKs */
/* Subscriptions take ids from here up, so none can meet that of a packet which has long waited. */
#define FIRST_SUBSCRIPTION_ID 0x8000U

fs_status fs_mqtt_sign_in(fs_mqtt *client, const fs_mqtt_login *login) {
    static const uint8_t protocol[] = {0, 4, 'M', 'Q', 'T', 'T', 4};
    const bool has_will = login->will_topic.size > 0;
    const bool has_user = login->user.size > 0;
    const bool has_password = has_user && login->password.size > 0;
    const uint8_t flags = CLEAN_SESSION | (has_will ? WILL_AT_QOS_1 : 0) |
                          (has_user ? HAS_USER : 0) | (has_password ? HAS_PASSWORD : 0);
    const fs_span client_id = {client->client_id, client->client_id_size};
    const fs_span *const fields[LOGIN_FIELDS] = {
        &client_id, has_will ? &login->will_topic : NULL, has_will ? &login->will : NULL,
        has_user ? &login->user : NULL, has_password ? &login->password : NULL};
    size_t length = sizeof protocol + sizeof flags + 2;
    for (unsigned i = 0; i < LOGIN_FIELDS; i++) {
        length += fields[i] == NULL ? 0 : 2 + fields[i]->size;
    }
    if (!client->connecting || client->unsent_of_packet > 0) {
        return FS_OFFLINE;
    }
    fs_outbox *outbox = &client->fleeting;
    fs_outbox_release(outbox, outbox->used);
    if (!fs_outbox_begin(outbox, FS_PACKET_CONNECT, length, 0)) {
        return FS_FULL;
    }
    fs_outbox_append(outbox, protocol, sizeof protocol);
    fs_outbox_append(outbox, &flags, sizeof flags);
    fs_outbox_append_u16(outbox, (size_t)FS_MQTT_KEEPALIVE_S + client->broker);
    for (unsigned i = 0; i < LOGIN_FIELDS; i++) {
        if (fields[i] != NULL) {
            fs_outbox_append_string(outbox, *fields[i]);
        }
    }
    return FS_OK;
}

fs_status fs_mqtt_subscribe(fs_mqtt *client, fs_span filter) {
    static const uint8_t qos = 1;
    if (!client->online) {
        return FS_OFFLINE;
    }
    fs_outbox *outbox = &client->fleeting;
    if (!fs_outbox_begin(outbox, FS_PACKET_SUBSCRIBE, 2 + 2 + filter.size + 1, CONTROL_ROOM)) {
        return FS_FULL;
    }
    client->unanswered_subscriptions++;
    fs_outbox_append_u16(outbox, FIRST_SUBSCRIPTION_ID + client->subscriptions++);
    fs_outbox_append_string(outbox, filter);
    fs_outbox_append(outbox, &qos, 1);
    return FS_OK;
}

fs_status fs_mqtt_publish(fs_mqtt *client, fs_span topic, fs_span payload,
                          fs_mqtt_delivery delivery) {
    static const uint8_t first_bytes[] = {
        [FS_MQTT_BEST_EFFORT] = FS_PACKET_PUBLISH,
        [FS_MQTT_RETAINED] = FS_PACKET_PUBLISH | FS_PUBLISH_RETAIN,
        [FS_MQTT_DURABLE] = FS_PACKET_PUBLISH | FS_PUBLISH_QOS_1,
    };
    const bool durable = delivery == FS_MQTT_DURABLE;
    if (!durable && !client->online) {
        return FS_OFFLINE;
    }
    fs_outbox *outbox = durable ? &client->durable : &client->fleeting;
    const size_t length = 2 + topic.size + (durable ? 2 : 0) + payload.size;
    if (!fs_outbox_begin(outbox, first_bytes[delivery], length, durable ? 0 : CONTROL_ROOM)) {
        return FS_FULL;
    }
    fs_outbox_append_string(outbox, topic);
    if (durable) {
        const unsigned next_id = client->last_packet_id + 1U;
        client->last_packet_id = next_id < FIRST_SUBSCRIPTION_ID ? (uint16_t)next_id : 1;
        fs_outbox_append_u16(outbox, client->last_packet_id);
    }
    fs_outbox_append(outbox, payload.bytes, payload.size);
    return FS_OK;
}

/* The outboxes take turns, so neither a backlog of picks nor a busy ring holds up the other. */
static bool choose_packet(fs_mqtt *client) {
    fs_outbox *durable = &client->durable;
    if (client->repeat == FS_MQTT_REPEAT_NOW && durable->sent == durable->acknowledged) {
        client->repeat = FS_MQTT_NO_REPEAT;
        fs_outbox_rewind(durable);
    }
    const size_t of_durable = client->online ? fs_outbox_next_size(durable) : 0;
    const size_t of_fleeting = fs_outbox_next_size(&client->fleeting);
    client->sending_durable = of_durable > 0 && (of_fleeting == 0 || !client->sending_durable);
    client->unsent_of_packet = (uint16_t)(client->sending_durable ? of_durable : of_fleeting);
    return client->unsent_of_packet > 0;
}

size_t fs_mqtt_transmit(fs_mqtt *client, uint8_t *out, size_t capacity) {
    size_t size = 0;
    while (size < capacity && (client->unsent_of_packet > 0 || choose_packet(client))) {
        out[size++] =
            fs_outbox_take(client->sending_durable ? &client->durable : &client->fleeting);
        client->unsent_of_packet--;
    }
    if (size > 0) {
        fs_outbox_release(&client->fleeting, client->fleeting.sent);
    }
    return size;
}
