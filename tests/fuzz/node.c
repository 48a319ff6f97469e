/* A ring of whole nodes round a tiny broker. The script tells the first of them anything at all
 * under a valid seal, so that the ring, the trees, the alerts and the commands see bad input too.
 */
#include "node/node.h"

#include "trust/seal.h"

#include "fleet.h"
#include "fuzz.h"

enum {
    TELL,
    TAMPER,
    PUBLISH,
    WAIT,
    SHAKE,
    UNPLUG,
    GNSS,
    REBOOT,
    ACTIONS
};

#define STEP_MS 20U
#define MOST_STEPS 100U /* of one script, for speed */
#define EPOCH_MS 1700000000000
#define MAX_PAYLOAD (FS_MQTT_MAX_BODY - 3)

typedef struct {
    fs_node node;
    fs_mqtt_parser line; /* the broker's end */
    fs_stamp stamp;      /* the last that the node used */
    uint32_t epoch;
    bool is_unplugged;
} station;

/* Restored before each script. The nodes point into it, so it never moves. */
static struct {
    station stations[FUZZ_NODES];
    uint32_t now_ms;
    uint32_t steps;
    uint32_t told;
    fs_reader tampering; /* XORed into the next frame that the first node gets from a peer */
} world, settled;

static void answer(station *to, const uint8_t *bytes, size_t size) {
    fs_node_receive(&to->node, bytes, size, world.now_ms);
}

static void publish(station *to, const uint8_t *payload, size_t size) {
    if (size <= MAX_PAYLOAD && !to->is_unplugged) {
        const size_t length = size + 3;
        const uint8_t head[] = {0x30, (uint8_t)(length | 0x80), (uint8_t)(length >> 7), 0, 1, 't'};
        answer(to, head, sizeof head);
        answer(to, payload, size);
    }
}

/* Echoing the node's own stamp makes a frame fresh, whoever it claims to be from. */
static void tell(station *to, const uint8_t *frame, size_t size) {
    if (size < FS_FRAME_HEADER_SIZE || size > MAX_PAYLOAD - FS_SEAL_MAX_SIZE) {
        return;
    }
    const fs_wire_settings *settings = &to->node.settings;
    const fs_seal seal = {{++world.told, 0, 1, false}, to->stamp, FS_SEAL_PROOF};
    const bool is_command = frame[1] >= 80 && frame[1] < 88;
    const uint8_t *key = is_command ? settings->node_key : settings->fleet_key;
    uint8_t bytes[MAX_PAYLOAD];
    fs_writer payload = fs_writer_on(bytes, sizeof bytes);
    fs_write_bytes(&payload, frame, size);
    if (is_command) {
        fs_seal_cipher(bytes + FS_FRAME_HEADER_SIZE, size - FS_FRAME_HEADER_SIZE, key, &seal.stamp);
    }
    fs_seal_close(&payload, &seal, key, &settings->id);
    publish(to, bytes, payload.size);
}

/* This keeps the sequence numbers and keys of real traffic, which guessing would rarely hit. */
static void tamper(const uint8_t *frame, size_t size) {
    uint8_t bytes[FS_MQTT_MAX_BODY];
    memcpy(bytes, frame, size);
    while (world.tampering.left >= 2) {
        const size_t at = (size_t)fs_read_uint(&world.tampering, 1) % size;
        bytes[at] ^= (uint8_t)fs_read_uint(&world.tampering, 1);
    }
    tell(&world.stations[0], bytes, size);
}

static bool ends_with(fs_span topic, const char *end) {
    const size_t size = strlen(end);
    return topic.size >= size && memcmp(topic.bytes + topic.size - size, end, size) == 0;
}

static void on_publish(station *from) {
    fs_reader body = fs_reader_on(from->line.body, from->line.length);
    const size_t topic_size = (size_t)fs_read_uint(&body, 2);
    const fs_span topic = {fs_read_span(&body, topic_size), topic_size};
    if (from->line.first_byte & 2U) {
        const uint8_t *id = fs_read_span(&body, 2);
        answer(from, (const uint8_t[]){0x40, 2, id[0], id[1]}, 4);
    }
    fs_seal seal;
    const size_t frame_size = fs_seal_read(&seal, body.next, body.left);
    REQUIRE(!body.failed && frame_size > 0);
    from->stamp = seal.stamp;
    for (unsigned i = 0; i < FUZZ_NODES; i++) {
        if (!ends_with(topic, fuzz_inboxes[i]) && !ends_with(topic, "/ring")) {
            continue;
        }
        if (i == 0 && world.tampering.left >= 2) {
            tamper(body.next, frame_size);
        } else {
            publish(&world.stations[i], body.next, body.left);
        }
    }
}

static void on_packet(station *from) {
    const uint8_t *body = from->line.body;
    const unsigned type = from->line.first_byte >> 4U;
    if (type == 1) {
        answer(from, (const uint8_t[]){0x20, 2, 0, 0}, 4);
    } else if (type == 3) {
        on_publish(from);
    } else if (type == 8) {
        answer(from, (const uint8_t[]){0x90, 3, body[0], body[1], 0}, 5);
    } else if (type == 12) {
        answer(from, (const uint8_t[]){0xD0, 0}, 2);
    }
}

static void serve(station *from) {
    uint8_t bytes[2 * FS_OUTBOX_SIZE]; /* all that it can hold, so no packet is left half sent */
    const size_t size = fs_node_transmit(&from->node, bytes, sizeof bytes, world.now_ms);
    for (size_t i = 0; i < size && !from->is_unplugged; i++) {
        const fs_parse_result result = fs_mqtt_parse(&from->line, bytes[i]);
        REQUIRE(result == FS_PARSE_MORE || result == FS_PARSE_PACKET);
        if (result == FS_PARSE_PACKET) {
            on_packet(from);
        }
    }
}

static void step(uint32_t span_ms) {
    world.now_ms += span_ms;
    world.steps++;
    for (station *each = world.stations; each < world.stations + FUZZ_NODES; each++) {
        fs_node_tick(&each->node, world.now_ms);
        serve(each);
    }
}

/* One step of a square wave on every node's three axes. */
static void shake(int32_t size_ug) {
    for (station *each = world.stations; each < world.stations + FUZZ_NODES; each++) {
        for (uint32_t i = 0; i < 3; i++) {
            const int32_t ug = (world.steps & 4U ? size_ug : -size_ug) + (int32_t)i;
            fs_node_sample(&each->node, &(fs_sample){ug, ug, ug}, world.now_ms + (8 * i));
        }
    }
    step(24);
}

static void on_gnss(fs_reader *data) {
    fs_node *node = &world.stations[0].node;
    const int32_t lat_e7 = (int32_t)fs_read_uint(data, 4);
    const int32_t lon_e7 = (int32_t)fs_read_uint(data, 4);
    const int64_t utc_ms = (int64_t)fs_read_uint(data, 8);
    if (data->left > 0) {
        fs_node_pps(node, world.now_ms - (uint32_t)fs_read_uint(data, 1));
    }
    fs_node_gnss(node, utc_ms, lat_e7, lon_e7, world.now_ms);
}

static void boot(size_t index) {
    station *own = &world.stations[index];
    own->line = (fs_mqtt_parser){0};
    REQUIRE(fs_node_init(&own->node, fuzz_settings[index], sizeof fuzz_settings[index],
                         ++own->epoch, world.now_ms) == FS_OK);
}

static void act(fuzz_step what) {
    fs_reader *data = &what.data;
    if (what.action == TELL) {
        tell(&world.stations[0], data->next, data->left);
    } else if (what.action == TAMPER) {
        world.tampering = *data;
    } else if (what.action == PUBLISH) {
        publish(&world.stations[0], data->next, data->left);
    } else if (what.action == UNPLUG) {
        world.stations[fs_read_uint(data, 1) % FUZZ_NODES].is_unplugged ^= true;
    } else if (what.action == GNSS) {
        on_gnss(data);
    } else if (what.action == REBOOT) {
        boot((size_t)fs_read_uint(data, 1) % FUZZ_NODES);
    }
    /* Each byte of these two is a step. */
    while ((what.action == WAIT || what.action == SHAKE) && data->left > 0 &&
           world.steps < MOST_STEPS) {
        const int32_t byte = (int32_t)fs_read_uint(data, 1);
        if (what.action == WAIT) {
            step(STEP_MS * (uint32_t)(1 + byte));
        } else {
            shake(byte * byte * byte);
        }
    }
    serve(&world.stations[0]);
}

/* Forms the ring and arms the detectors, and proves that `tell` gets past the seal. */
static void settle(void) {
    world.now_ms = UINT32_MAX - 40000; /* the counter wraps soon after */
    for (unsigned i = 0; i < FUZZ_NODES; i++) {
        boot(i);
    }
    while (world.steps < 1500) {
        shake(50);
    }
    station *first = &world.stations[0];
    uint8_t frame[FS_WIRE_MAX_FRAME];
    const fs_message time = {.kind = FS_WIRE_TIME_REPLY, .as.time_reply = {world.now_ms, EPOCH_MS}};
    tell(first, frame, fs_wire_encode(&time, frame, sizeof frame));
    REQUIRE(first->node.clock.is_set);
    REQUIRE(fs_routes_leaf_count(&first->node.overlay.routes) == FUZZ_NODES - 1);
    world.steps = 0;
    settled = world;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (settled.now_ms == 0) {
        settle();
    }
    world = settled;
    for (fs_reader script = fs_reader_on(data, size); script.left > 0 && !script.failed;) {
        act(next_step(&script, ACTIONS));
    }
    for (unsigned i = 0; i < 3; i++) {
        step(STEP_MS);
    }
    return 0;
}
