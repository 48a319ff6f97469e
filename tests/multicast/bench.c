/* firmware/multicast alone, on a ring and a network that the test plays. */
#include "multicast/links.h"

#include "bench.h"

#define NODES 256

typedef struct {
    fs_overlay overlay; /* first, so that its address gives the node */
    fs_multicast multicast;
    fs_links links;
    fs_id hop;
    bool alive;
} bench_node;

typedef struct {
    uint8_t bytes[sizeof(fs_id)];
} packed_id;

static bench_node nodes[NODES];

uint32_t bench_now_ms;
const uint8_t *(*bench_next_hop)(int, const uint8_t *);
bool (*bench_send)(int, const uint8_t *, const uint8_t *, size_t);
void (*bench_route)(int, const uint8_t *, const uint8_t *, size_t);
void (*bench_deliver)(int, const uint8_t *, size_t);
void (*bench_suspect)(int, const uint8_t *);

static int number_of(const void *part) {
    return (int)((size_t)((const char *)part - (const char *)nodes) / sizeof(bench_node));
}

static fs_id unpack(const uint8_t *bytes) {
    fs_reader reader = fs_reader_on(bytes, sizeof(fs_id));
    fs_id id;
    fs_id_read(&reader, &id);
    return id;
}

static packed_id pack(const fs_id *id) {
    packed_id packed;
    fs_writer writer = fs_writer_on(packed.bytes, sizeof packed.bytes);
    fs_id_write(&writer, id);
    return packed;
}

const fs_id *fs_routes_next_hop(const fs_routes *routes, const fs_id *key, const fs_id *except) {
    (void)except;
    const int node = number_of(routes);
    const uint8_t *hop = bench_next_hop(node, pack(key).bytes);
    if (hop == NULL) {
        return NULL;
    }
    nodes[node].hop = unpack(hop);
    return &nodes[node].hop;
}

bool fs_overlay_is_ready(const fs_overlay *overlay) {
    (void)overlay;
    return true;
}

bool fs_overlay_send(fs_overlay *overlay, const fs_id *to, fs_message *message) {
    uint8_t frame[FS_WIRE_MAX_FRAME];
    message->sender = overlay->routes.self;
    const size_t size = fs_wire_encode(message, frame, sizeof frame);
    return bench_send(number_of(overlay), pack(to).bytes, frame, size);
}

void fs_overlay_route_surely(fs_overlay *overlay, const fs_id *key, const fs_message *inner,
                             uint32_t now_ms) {
    (void)now_ms;
    uint8_t frame[FS_WIRE_MAX_FRAME];
    const size_t size = fs_wire_encode(inner, frame, sizeof frame);
    bench_route(number_of(overlay), pack(key).bytes, frame, size);
}

void fs_overlay_suspect(fs_overlay *overlay, const fs_id *id, uint32_t now_ms) {
    (void)now_ms;
    bench_suspect(number_of(overlay), pack(id).bytes);
}

static void deliver(void *context, const uint8_t *frame, size_t size) {
    bench_deliver(number_of(context), frame, size);
}

void bench_boot(int node, const uint8_t *id) {
    bench_node *own = &nodes[node];
    fs_clear(own, sizeof *own);
    own->alive = true;
    own->links.reported_ms = bench_now_ms;
    own->overlay.routes.self = unpack(id);
    own->overlay.random = own->overlay.routes.self.word[1];
    own->overlay.port = (fs_overlay_port){.deliver = deliver, .context = own};
    fs_multicast_connected(&own->multicast, bench_now_ms);
}

void bench_kill(int node) {
    nodes[node].alive = false;
}

void bench_stir_ring(int node) {
    nodes[node].overlay.routes.revision++;
}

void bench_leave_ring(int node) {
    nodes[node].overlay.state = FS_RING_LEFT;
}

void bench_tick_all(void) {
    for (int node = 0; node < NODES; node++) {
        if (nodes[node].alive) {
            fs_multicast_tick(&nodes[node].multicast, &nodes[node].overlay, bench_now_ms);
        }
    }
}

void bench_receive(int node, const uint8_t *frame, size_t size) {
    fs_message message;
    if (fs_wire_decode(&message, frame, size) == FS_OK) {
        fs_multicast_receive(&nodes[node].multicast, &nodes[node].overlay, &message, bench_now_ms);
    }
}

int bench_create(int node, const uint8_t *topic) {
    const fs_id key = unpack(topic);
    return (int)fs_multicast_create(&nodes[node].multicast, &key, bench_now_ms);
}

int bench_subscribe(int node, const uint8_t *topic, bool follows) {
    const fs_id key = unpack(topic);
    return (int)(follows ? fs_multicast_follow : fs_multicast_subscribe)(&nodes[node].multicast,
                                                                         &key, bench_now_ms);
}

void bench_unsubscribe(int node, const uint8_t *topic) {
    const fs_id key = unpack(topic);
    fs_multicast_unsubscribe(&nodes[node].multicast, &key, bench_now_ms);
}

int bench_publish(int node, const uint8_t *topic, const uint8_t *frame, size_t size,
                  uint16_t life) {
    const fs_id key = unpack(topic);
    fs_message inner;
    if (fs_wire_decode(&inner, frame, size) != FS_OK) {
        return -1;
    }
    return (int)fs_multicast_publish(&nodes[node].multicast, &nodes[node].overlay, &key, &inner,
                                     life, bench_now_ms);
}

int bench_children(int node, const uint8_t *topic) {
    const fs_id key = unpack(topic);
    const fs_multicast *multicast = &nodes[node].multicast;
    return fs_multicast_tree(multicast, &key) ? (int)fs_multicast_children(multicast, &key) : -1;
}

uint32_t bench_refused(int node) {
    return nodes[node].multicast.refused;
}

size_t bench_links(int node, uint8_t *frame, size_t capacity) {
    bench_node *own = &nodes[node];
    if (!fs_links_due(&own->links, &own->multicast, bench_now_ms)) {
        return 0;
    }
    fs_links_ids ids;
    fs_message message = {.kind = FS_WIRE_LINKS, .sender = own->overlay.routes.self};
    fs_links_write(&own->links, &own->multicast, &message.as.links, &ids);
    fs_links_sent(&own->links, &message.as.links, bench_now_ms);
    return fs_wire_encode(&message, frame, capacity);
}
