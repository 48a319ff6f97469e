#include "mqtt/client.h"

#include "probe.h"

static fs_span span_of(const char *text) {
    size_t size = 0;
    while (text[size] != '\0') {
        size++;
    }
    return (fs_span){(const uint8_t *)text, size};
}

size_t probe_size(void) {
    return sizeof(fs_mqtt);
}

void probe_init(void *client, uint8_t brokers, uint32_t seed, uint32_t now_ms) {
    fs_mqtt_init(client, span_of("probe"), seed, now_ms);
    fs_mqtt_set_brokers(client, brokers);
}

void probe_tick(void *client, const char *user, const char *password, uint32_t now_ms) {
    const fs_mqtt_login login = {span_of(user), span_of(password), span_of("will"),
                                 span_of("gone")};
    if (fs_mqtt_tick(client, now_ms) && fs_mqtt_sign_in(client, &login) != FS_OK) {
        fs_mqtt_lost(client, now_ms);
    }
}

int probe_receive(void *client, uint8_t byte, uint32_t now_ms, uint8_t *payload, size_t *size) {
    const fs_mqtt_event event = fs_mqtt_receive(client, byte, now_ms);
    for (*size = 0; *size < event.payload.size; ++*size) {
        payload[*size] = event.payload.bytes[*size];
    }
    return (int)event.kind;
}

size_t probe_transmit(void *client, uint8_t *out, size_t capacity) {
    return fs_mqtt_transmit(client, out, capacity);
}

int probe_subscribe(void *client, const char *filter) {
    return fs_mqtt_subscribe(client, span_of(filter)) == FS_OK;
}

int probe_publish(void *client, const char *topic, const uint8_t *payload, size_t size, int how) {
    const fs_span bytes = {payload, size};
    return fs_mqtt_publish(client, span_of(topic), bytes, (fs_mqtt_delivery)how) == FS_OK;
}

int probe_online(void *client) {
    return ((fs_mqtt *)client)->online;
}

int probe_refusal(void *client) {
    return ((fs_mqtt *)client)->refusal;
}

uint32_t probe_malformed(void *client) {
    return ((fs_mqtt *)client)->malformed;
}
