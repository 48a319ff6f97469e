/* The MQTT parser and client. Whatever comes in, what goes out must be whole packets, and the
 * client must get back online once the broker behaves. */
#include "mqtt/client.h"

#include "fuzz.h"

enum {
    RECEIVE,
    WAIT,
    TRANSMIT,
    PUBLISH,
    SUBSCRIBE,
    LOSE,
    ACTIONS
};

#define CONNECT 0x10U

static fs_mqtt client;
static fs_mqtt_parser broker;
static uint32_t now_ms;

static fs_span rest_of(const fs_reader *data) {
    return (fs_span){data->next, data->left};
}

/* A new session abandons any packet that was half sent, as a new socket would. */
static void tick(uint32_t wait_ms) {
    now_ms += wait_ms;
    if (fs_mqtt_tick(&client, now_ms)) {
        broker = (fs_mqtt_parser){0};
    }
}

static void receive(fs_span bytes) {
    for (size_t i = 0; i < bytes.size; i++) {
        const fs_mqtt_event event = fs_mqtt_receive(&client, bytes.bytes[i], now_ms);
        if (event.kind == FS_MQTT_MESSAGE) {
            /* The sanitizer can't see an overrun within the client's own struct. */
            const uint8_t *body = client.parser.body;
            REQUIRE(event.payload.size <= FS_MQTT_MAX_BODY && event.payload.bytes >= body &&
                    event.payload.bytes + event.payload.size <= body + FS_MQTT_MAX_BODY);
        }
    }
}

/* Returns whether that finished a CONNECT. */
static bool transmit(size_t capacity) {
    uint8_t bytes[UINT8_MAX];
    const size_t size = fs_mqtt_transmit(&client, bytes, capacity);
    REQUIRE(size <= capacity);
    bool connects = false;
    for (size_t i = 0; i < size; i++) {
        const fs_parse_result result = fs_mqtt_parse(&broker, bytes[i]);
        REQUIRE(result != FS_PARSE_BROKEN);
        connects |= result == FS_PARSE_PACKET && broker.first_byte == CONNECT;
    }
    return connects;
}

static void act(fuzz_step step) {
    const fs_span topic = {(const uint8_t *)"topic", 5};
    if (step.action == RECEIVE) {
        receive(rest_of(&step.data));
    } else if (step.action == WAIT) {
        tick((uint32_t)fs_read_uint(&step.data, 2));
    } else if (step.action == TRANSMIT) {
        (void)transmit((size_t)fs_read_uint(&step.data, 1));
    } else if (step.action == PUBLISH) {
        const fs_mqtt_delivery delivery = (fs_mqtt_delivery)(fs_read_uint(&step.data, 1) % 3);
        const fs_status status = fs_mqtt_publish(&client, topic, rest_of(&step.data), delivery);
        REQUIRE(status != FS_MALFORMED);
    } else if (step.action == SUBSCRIBE) {
        REQUIRE(fs_mqtt_subscribe(&client, topic) != FS_MALFORMED);
    } else {
        fs_mqtt_lost(&client, now_ms);
    }
}

static bool recovers(void) {
    static const uint8_t connack[] = {0x20, 2, 0, 0};
    fs_mqtt_lost(&client, now_ms);
    for (unsigned turn = 0; turn < 120; turn++) {
        tick(1000);
        if (transmit(UINT8_MAX)) {
            receive((fs_span){connack, sizeof connack});
            return client.online;
        }
    }
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    now_ms = UINT32_MAX - 30000;
    broker = (fs_mqtt_parser){0};
    fs_mqtt_init(&client, (fs_span){(const uint8_t *)"id", 2}, 1, now_ms);
    fs_mqtt_set_brokers(&client, 2);
    for (fs_reader script = fs_reader_on(data, size); script.left > 0 && !script.failed;) {
        act(next_step(&script, ACTIONS));
        REQUIRE(client.broker < 2);
        REQUIRE(fs_outbox_room(&client.durable) <= FS_OUTBOX_SIZE);
        REQUIRE(fs_outbox_room(&client.fleeting) <= FS_OUTBOX_SIZE);
    }
    REQUIRE(recovers());
    return 0;
}
