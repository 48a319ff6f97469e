#include "overlay/overlay.h"

#include "rig.h"

static fs_overlay nodes[128];
static rig_sender on_send;
static rig_receiver on_deliver;

static unsigned number_of(const fs_overlay *overlay) {
    return (unsigned)(overlay - nodes);
}

static fs_id id_from(const uint8_t *bytes) {
    fs_reader reader = fs_reader_on(bytes, sizeof(fs_id));
    fs_id id;
    fs_id_read(&reader, &id);
    return id;
}

static bool send(void *context, const fs_id *to, const fs_message *message) {
    uint8_t frame[FS_WIRE_MAX_FRAME];
    uint8_t address[sizeof(fs_id)];
    fs_writer writer = fs_writer_on(address, sizeof address);
    if (to != NULL) {
        fs_id_write(&writer, to);
    }
    const size_t size = fs_wire_encode(message, frame, sizeof frame);
    on_send(number_of(context), to == NULL ? NULL : address, frame, size);
    return true;
}

static void deliver(void *context, const uint8_t *frame, size_t size) {
    on_deliver(number_of(context), frame, size);
}

void rig_connect(rig_sender send_frame, rig_receiver deliver_frame) {
    on_send = send_frame;
    on_deliver = deliver_frame;
}

void rig_boot(unsigned node, const uint8_t *id, int32_t lon_e7, uint32_t now_ms) {
    const fs_wire_settings settings = {.id = id_from(id), .lon_e7 = lon_e7};
    fs_overlay_init(&nodes[node], &settings, (fs_overlay_port){send, deliver, &nodes[node]});
    fs_overlay_join(&nodes[node], now_ms);
}

void rig_tick(const uint8_t *is_on, unsigned count, uint32_t now_ms) {
    for (unsigned node = 0; node < count; node++) {
        if (is_on[node]) {
            fs_overlay_tick(&nodes[node], now_ms);
        }
    }
}

void rig_receive(unsigned node, const uint8_t *frame, size_t size, uint32_t now_ms) {
    fs_message message;
    if (fs_wire_decode(&message, frame, size) == FS_OK) {
        fs_overlay_heard(&nodes[node], &message.sender, now_ms);
        fs_overlay_receive(&nodes[node], &message, now_ms);
    }
}

/* Any message would do as cargo. */
void rig_route(unsigned node, const uint8_t *key, uint32_t number, uint32_t now_ms) {
    const fs_message cargo = {.kind = FS_WIRE_HEARTBEAT, .as.heartbeat.digest = number};
    const fs_id to = id_from(key);
    fs_overlay_route_surely(&nodes[node], &to, &cargo, now_ms);
}

void rig_introduce(unsigned node, unsigned contact, uint32_t now_ms) {
    fs_overlay_introduce(&nodes[node], &nodes[contact].routes.self, now_ms);
}

void rig_leave(unsigned node, uint32_t now_ms) {
    fs_overlay_leave(&nodes[node], now_ms);
}

void rig_move(unsigned node, int32_t lon_e7, uint32_t now_ms) {
    fs_overlay_move(&nodes[node], 0, lon_e7, now_ms);
}

unsigned rig_peers(unsigned node, uint8_t *ids) {
    const fs_routes *routes = &nodes[node].routes;
    fs_writer writer = fs_writer_on(ids, FS_PEER_PLACES * sizeof(fs_id));
    for (unsigned i = 0; i < routes->count; i++) {
        fs_id_write(&writer, &routes->peers[i].id);
    }
    return routes->count;
}

unsigned rig_hops(unsigned node, unsigned hop, unsigned rule) {
    return nodes[node].hops[hop][rule];
}

size_t rig_state_size(void) {
    return sizeof(fs_overlay);
}
