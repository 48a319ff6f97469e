/* What Python sees of the simulation. cffi reads this file too, less its preprocessor lines. */
#ifndef FS_SIM_DRIVER_H
#define FS_SIM_DRIVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(default)

typedef struct fs_sim fs_sim;

/* The arrays are the caller's, and must outlive the simulation. Delays are one way. */
typedef struct {
    uint64_t seed;
    uint32_t nodes;
    uint32_t brokers;
    uint32_t bytes_per_s;      /* of a node's line, each way */
    uint32_t jitter_ms;        /* at most; drawn for each message, so it reorders them */
    uint32_t loss_q32;         /* the share of messages between nodes that vanish */
    const uint32_t *broker_of; /* by node */
    const uint32_t *access_ms; /* by node, to its broker */
    const uint32_t *bridge_ms; /* brokers by brokers */
    const uint32_t *side;      /* by broker; nothing passes between different sides */
    bool proximity;
} fs_sim_network;

/* A probe has reached `node` from `sender`, or has been delivered at `node`, which is `sender`. */
typedef struct {
    uint32_t probe;
    uint32_t node;
    uint32_t sender;
    uint32_t at_ms;
    uint32_t size; /* of the MQTT packet; 0 for a delivery */
} fs_sim_sighting;

typedef struct {
    uint64_t to_nodes[256]; /* publishes, by kind of message */
    uint64_t to_gateway;
    uint64_t bytes_to_nodes;
    uint64_t bad_packets; /* that a broker would have refused */
    uint64_t out_of_room; /* in the simulation itself, whose results are then void */
} fs_sim_traffic;

typedef struct {
    uint8_t topic[16];
    uint8_t parent[16]; /* the node itself at the root; zeros while it seeks one */
    bool subscribed;
} fs_sim_link;

/* `sim` is that many zeroed bytes, aligned for any type. */
size_t fs_sim_size(const fs_sim_network *network);
void fs_sim_init(fs_sim *sim, const fs_sim_network *network);
void fs_sim_run(fs_sim *sim, uint32_t span_ms);
const fs_sim_traffic *fs_sim_traffic_so_far(const fs_sim *sim);
/* Those since the last call, in order of time, valid until the simulation is next called. */
const fs_sim_sighting *fs_sim_take_sightings(fs_sim *sim, uint32_t *count);

/* Returns whether the node took its settings. */
bool fs_sim_boot(fs_sim *sim, uint32_t node, const uint8_t *settings, size_t size);
/* Cuts the power: nobody is told. */
void fs_sim_kill(fs_sim *sim, uint32_t node);
void fs_sim_set_gateway(fs_sim *sim, bool is_up);

/* Keys and ids are 16 bytes. */
bool fs_sim_subscribe(fs_sim *sim, uint32_t node, const uint8_t *topic);
void fs_sim_route(fs_sim *sim, uint32_t node, const uint8_t *key, uint32_t probe);
/* A probe that the node has no room for is simply never seen. */
void fs_sim_publish(fs_sim *sim, uint32_t node, const uint8_t *topic, uint32_t probe);
/* Writes at most 16 ids, and returns how many. */
uint32_t fs_sim_leaves(fs_sim *sim, uint32_t node, uint8_t *ids);
/* Gives the node's first tree from `index` on. Returns the index to go on from, or 0 at the end. */
uint32_t fs_sim_next_link(fs_sim *sim, uint32_t node, uint32_t index, fs_sim_link *link);
/* How many packets and frames the node has taken for forged or malformed. */
uint32_t fs_sim_unsound(fs_sim *sim, uint32_t node);
/* Adds how often the leaf set, the table and any other node gave that hop of a route, and clears
 * the nodes' counts. Returns the next hop, or 0 after the last. */
uint32_t fs_sim_take_hop_counts(fs_sim *sim, uint32_t hop, uint64_t by_rule[3]);
/* The RAM that a node gives to ring and trees, on this machine. */
size_t fs_sim_overlay_size(void);

#pragma GCC visibility pop

#endif
