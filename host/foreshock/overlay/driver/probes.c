/* Starts and stops nodes, and follows probes through them.
 *
 * A probe is a Pick with a date that no pick has. It is recognised in the bytes on the line, so
 * hops are counted without trusting any counter of the core's. */

#include "world.h"

#define MARK 0x7FD1A9E3C5ULL
#define MARK_SIZE 5
#define SERIAL_SIZE 3
#define NO_PROBE UINT32_MAX
#define WRAPS_WITHIN_MS 300000U
#define ID_SIZE sizeof(fs_id)

static uint32_t probe_in(const uint8_t *bytes, size_t size) {
    const uint8_t *end = bytes + size;
    for (const uint8_t *at = bytes; (at = __builtin_memchr(at, MARK >> 32, (size_t)(end - at)));
         at++) {
        fs_reader reader = fs_reader_on(at, (size_t)(end - at));
        if (fs_read_uint(&reader, MARK_SIZE) == MARK && reader.left >= SERIAL_SIZE) {
            return (uint32_t)fs_read_uint(&reader, SERIAL_SIZE);
        }
    }
    return NO_PROBE;
}

static fs_message probe_from(const fs_sim_board *board, uint32_t probe) {
    return (fs_message){.kind = FS_WIRE_PICK,
                        .sender = board->node.settings.id,
                        .as.pick.time_ms = (int64_t)(MARK << 8 * SERIAL_SIZE | probe)};
}

static void note(fs_sim *sim, fs_sim_sighting sighting) {
    if (sim->sighting_count < FS_SIM_SIGHTINGS) {
        sim->sightings[sim->sighting_count++] = sighting;
    } else {
        sim->traffic.out_of_room++;
    }
}

void fs_sim_watch_packet(fs_sim *sim, const fs_sim_packet *packet) {
    const uint32_t probe = probe_in(packet->bytes, packet->size);
    if (probe != NO_PROBE) {
        note(sim,
             (fs_sim_sighting){probe, packet->node, packet->sender, sim->now_ms, packet->size});
    }
}

const fs_sim_sighting *fs_sim_take_sightings(fs_sim *sim, uint32_t *count) {
    *count = sim->sighting_count;
    sim->sighting_count = 0;
    return sim->sightings;
}

static void deliver(void *context, const uint8_t *frame, size_t size) {
    fs_sim_board *board = context;
    fs_sim *sim = board->sim;
    const uint32_t node = (uint32_t)(board - sim->boards);
    const uint32_t probe = probe_in(frame, size);
    if (probe == NO_PROBE) {
        board->port.deliver(context, frame, size);
    } else {
        note(sim, (fs_sim_sighting){probe, node, node, sim->now_ms, 0});
    }
}

bool fs_sim_boot(fs_sim *sim, uint32_t node, const uint8_t *settings, size_t size) {
    fs_sim_board *board = &sim->boards[node];
    board->sim = sim;
    board->boots++;
    board->sending = false;
    /* Half the counters start near 0 and half are about to wrap. */
    board->clock_ms = fs_sim_random(sim) % (2 * WRAPS_WITHIN_MS) - WRAPS_WITHIN_MS - sim->now_ms;
    board->alive =
        fs_node_init(&board->node, settings, size, board->boots, fs_sim_local_ms(board)) == FS_OK;
    board->port = board->node.overlay.port;
    board->node.overlay.port.deliver = deliver;
    board->node.overlay.routes.by_proximity = sim->network.proximity;
    return board->alive;
}

void fs_sim_kill(fs_sim *sim, uint32_t node) {
    sim->boards[node].alive = false;
    fs_sim_broker_forget(&sim->boards[node]);
}

static fs_id id_from(const uint8_t *bytes) {
    fs_reader reader = fs_reader_on(bytes, ID_SIZE);
    fs_id id;
    fs_id_read(&reader, &id);
    return id;
}

bool fs_sim_subscribe(fs_sim *sim, uint32_t node, const uint8_t *topic) {
    fs_sim_board *board = &sim->boards[node];
    const fs_id key = id_from(topic);
    return fs_multicast_subscribe(&board->node.multicast, &key, fs_sim_local_ms(board)) == FS_OK;
}

void fs_sim_route(fs_sim *sim, uint32_t node, const uint8_t *key, uint32_t probe) {
    fs_sim_board *board = &sim->boards[node];
    const fs_id to = id_from(key);
    const fs_message message = probe_from(board, probe);
    fs_overlay_route_surely(&board->node.overlay, &to, &message, fs_sim_local_ms(board));
    fs_sim_tick(board);
}

void fs_sim_publish(fs_sim *sim, uint32_t node, const uint8_t *topic, uint32_t probe) {
    fs_sim_board *board = &sim->boards[node];
    const fs_id key = id_from(topic);
    const fs_message message = probe_from(board, probe);
    if (fs_multicast_publish(&board->node.multicast, &board->node.overlay, &key, &message,
                             FS_MULTICAST_THROUGH_REPAIR_MS, fs_sim_local_ms(board)) == FS_OK) {
        fs_sim_tick(board);
    }
}

uint32_t fs_sim_leaves(fs_sim *sim, uint32_t node, uint8_t *ids) {
    const fs_routes *routes = &sim->boards[node].node.overlay.routes;
    fs_writer writer = fs_writer_on(ids, FS_LEAF_SET * ID_SIZE);
    for (unsigned i = 0; i < fs_routes_leaf_count(routes); i++) {
        fs_id_write(&writer, fs_routes_leaf(routes, i));
    }
    return fs_routes_leaf_count(routes);
}

static void write_id(uint8_t *bytes, const fs_id *id) {
    fs_writer writer = fs_writer_on(bytes, ID_SIZE);
    fs_id_write(&writer, id);
}

uint32_t fs_sim_next_link(fs_sim *sim, uint32_t node, uint32_t index, fs_sim_link *link) {
    for (; index < FS_MULTICAST_TREES; index++) {
        const fs_tree *tree = &sim->boards[node].node.multicast.trees[index];
        if (tree->subscribed || tree->state == FS_TREE_ROOT) {
            write_id(link->topic, &tree->topic);
            write_id(link->parent, tree->state == FS_TREE_SEEKING ? &(fs_id){{0}} : &tree->parent);
            link->subscribed = tree->subscribed;
            return index + 1;
        }
    }
    return 0;
}

uint32_t fs_sim_unsound(fs_sim *sim, uint32_t node) {
    const fs_node *core = &sim->boards[node].node;
    const fs_uplink *uplink = &core->uplink;
    return core->health.malformed + uplink->mqtt.malformed + uplink->channel.malformed +
           uplink->channel.forged;
}

uint32_t fs_sim_take_hop_counts(fs_sim *sim, uint32_t hop, uint64_t by_rule[3]) {
    for (uint32_t node = 0; node < sim->network.nodes; node++) {
        uint16_t *counts = sim->boards[node].node.overlay.hops[hop];
        by_rule[0] += counts[FS_BY_LEAF];
        by_rule[1] += counts[FS_BY_TABLE];
        by_rule[2] += counts[FS_BY_OTHER];
        fs_clear(counts, FS_HOP_RULES * sizeof *counts);
    }
    return (hop + 1) % FS_COUNTED_HOPS;
}

size_t fs_sim_overlay_size(void) {
    return sizeof(fs_overlay) + sizeof(fs_multicast);
}
