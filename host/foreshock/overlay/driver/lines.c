/* Time, and packets on their way: a wheel with a queue for each millisecond. */
#include "world.h"

#define TICK_MS 20U           /* the longest that the core allows */
#define MOST_BEHIND_MS 10000U /* about the 1,000 messages that Mosquitto queues for a client */
#define PACKETS_PER_NODE 64U
#define SPARE_PACKETS 65536U

static size_t pool_size(const fs_sim_network *network) {
    return (size_t)network->nodes * PACKETS_PER_NODE + SPARE_PACKETS;
}

size_t fs_sim_size(const fs_sim_network *network) {
    return sizeof(fs_sim) + network->nodes * sizeof(fs_sim_board) +
           sizeof(fs_sim_retained) * network->brokers * FS_SIM_RETAINED +
           pool_size(network) * sizeof(fs_sim_packet);
}

void fs_sim_init(fs_sim *sim, const fs_sim_network *network) {
    sim->network = *network;
    sim->random = network->seed;
    sim->boards = (void *)(sim + 1);
    sim->retained = (void *)(sim->boards + network->nodes);
    sim->unused = (void *)(sim->retained + (size_t)network->brokers * FS_SIM_RETAINED);
    sim->pool_end = sim->unused + pool_size(network);
}

const fs_sim_traffic *fs_sim_traffic_so_far(const fs_sim *sim) {
    return &sim->traffic;
}

uint32_t fs_sim_random(fs_sim *sim) {
    return (uint32_t)(fs_sim_mixed(sim->random += 0x9E3779B97F4A7C15U) >> 32);
}

static fs_sim_packet *new_packet(fs_sim *sim, uint32_t node, uint32_t sender, fs_span bytes) {
    fs_sim_packet *packet = sim->released;
    if (packet != NULL) {
        sim->released = packet->next;
    } else if (sim->unused < sim->pool_end) {
        packet = sim->unused++;
    } else {
        sim->traffic.out_of_room++;
        return NULL;
    }
    packet->node = node;
    packet->boots = sim->boards[node].boots;
    packet->sessions = sim->boards[node].sessions;
    packet->sender = sender;
    packet->size = (uint32_t)bytes.size;
    __builtin_memcpy(packet->bytes, bytes.bytes, bytes.size);
    return packet;
}

static void release(fs_sim *sim, fs_sim_packet *packet) {
    packet->next = sim->released;
    sim->released = packet;
}

static void schedule(fs_sim *sim, fs_sim_packet *packet, fs_sim_stage stage, uint32_t delay_ms) {
    fs_sim_queue *queue = &sim->wheel[(sim->now_ms + delay_ms) % FS_SIM_WHEEL_MS];
    packet->stage = stage;
    packet->next = NULL;
    *(queue->first == NULL ? &queue->first : &queue->last->next) = packet;
    queue->last = packet;
}

static uint32_t line_ms(const fs_sim *sim, uint32_t size) {
    return (size * 1000 + sim->network.bytes_per_s - 1) / sim->network.bytes_per_s;
}

void fs_sim_send(fs_sim *sim, uint32_t node, uint32_t sender, fs_span bytes, uint32_t delay_ms) {
    fs_sim_packet *packet = new_packet(sim, node, sender, bytes);
    if (packet != NULL) {
        schedule(sim, packet, FS_SIM_REACHES_LINE, delay_ms + sim->network.access_ms[node]);
    }
}

/* Takes one whole MQTT packet, and returns its size. The rest wait in the node's own outbox. */
static size_t take_packet(fs_sim_board *board, uint8_t *out) {
    const uint32_t now_ms = fs_sim_local_ms(board);
    size_t size = fs_node_transmit(&board->node, out, 2, now_ms);
    if (size < 2) {
        return size;
    }
    size_t length = out[1];
    if (length > 0x7F) {
        size += fs_node_transmit(&board->node, out + 2, 1, now_ms);
        length = size == 3 ? (length & 0x7FU) | (size_t)out[2] << 7 : 0;
    }
    length = length < FS_MQTT_MAX_BODY ? length : FS_MQTT_MAX_BODY;
    return size + fs_node_transmit(&board->node, out + size, length, now_ms);
}

static void pump(fs_sim_board *board) {
    uint8_t bytes[FS_SIM_MAX_PACKET];
    const size_t size = board->sending ? 0 : take_packet(board, bytes);
    if (size == 0) {
        return;
    }
    fs_sim *sim = board->sim;
    const uint32_t node = (uint32_t)(board - sim->boards);
    fs_sim_packet *packet = new_packet(sim, node, node, (fs_span){bytes, size});
    if (packet != NULL) {
        board->sending = true;
        schedule(sim, packet, FS_SIM_LEAVES_NODE, line_ms(sim, packet->size));
    }
}

static void enter_line(fs_sim *sim, fs_sim_board *board, fs_sim_packet *packet) {
    const uint32_t behind_ms =
        board->line_free_ms > sim->now_ms ? board->line_free_ms - sim->now_ms : 0;
    if (behind_ms > MOST_BEHIND_MS && packet->sender != FS_SIM_BROKER) {
        release(sim, packet);
        return;
    }
    const uint32_t delay_ms = behind_ms + line_ms(sim, packet->size);
    board->line_free_ms = sim->now_ms + delay_ms;
    schedule(sim, packet, FS_SIM_REACHES_NODE, delay_ms);
}

void fs_sim_tick(fs_sim_board *board) {
    fs_node_tick(&board->node, fs_sim_local_ms(board));
    pump(board);
}

static void advance(fs_sim *sim, fs_sim_packet *packet) {
    fs_sim_board *board = &sim->boards[packet->node];
    const bool is_stale =
        packet->stage >= FS_SIM_REACHES_LINE && packet->sessions != board->sessions;
    if (!board->alive || board->boots != packet->boots || is_stale) {
        release(sim, packet);
        return;
    }
    switch (packet->stage) {
    case FS_SIM_LEAVES_NODE:
        schedule(sim, packet, FS_SIM_REACHES_BROKER, sim->network.access_ms[packet->node]);
        board->sending = false;
        fs_sim_tick(board);
        break;
    case FS_SIM_REACHES_BROKER:
        fs_sim_broker_receive(sim, packet);
        release(sim, packet);
        break;
    case FS_SIM_REACHES_LINE:
        enter_line(sim, board, packet);
        break;
    case FS_SIM_REACHES_NODE:
        fs_sim_watch_packet(sim, packet);
        fs_node_receive(&board->node, packet->bytes, packet->size, fs_sim_local_ms(board));
        release(sim, packet);
        fs_sim_tick(board);
        break;
    }
}

void fs_sim_run(fs_sim *sim, uint32_t span_ms) {
    for (; span_ms > 0; span_ms--, sim->now_ms++) {
        for (uint32_t node = sim->now_ms % TICK_MS; node < sim->network.nodes; node += TICK_MS) {
            if (sim->boards[node].alive) {
                fs_sim_tick(&sim->boards[node]);
            }
        }
        fs_sim_queue *due = &sim->wheel[sim->now_ms % FS_SIM_WHEEL_MS];
        while (due->first != NULL) {
            fs_sim_packet *packet = due->first;
            due->first = packet->next;
            advance(sim, packet);
        }
    }
}
