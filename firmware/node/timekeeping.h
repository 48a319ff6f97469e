/* How a node comes by UTC, and by its sensor's true rate. Private to node/. */
#ifndef FS_NODE_TIMEKEEPING_H
#define FS_NODE_TIMEKEEPING_H

#include "node/node.h"

/* Call once the sensor's settings have been found sound. */
void fs_timekeeping_init(fs_node *node);
void fs_timekeeping_connected(fs_node *node, uint32_t now_ms);
/* `message` is used as scratch. */
void fs_timekeeping_receive(fs_node *node, fs_message *message, uint32_t now_ms);
void fs_timekeeping_tick(fs_node *node, uint32_t now_ms);
/* A GNSS receiver has told the time; see fs_node_gnss. */
void fs_timekeeping_sentence(fs_node *node, int64_t utc_ms, uint32_t now_ms);
/* Call with each of the accelerometer's samples. */
void fs_timekeeping_sample(fs_node *node, uint32_t at_ms);

/* How far off the UTC of the sample at `at_ms` may be: the clock's error and one sample period. */
uint16_t fs_timekeeping_pick_error(const fs_node *node, uint32_t at_ms);
/* Fills in the heartbeat's fields about time. */
void fs_timekeeping_describe(const fs_node *node, fs_wire_health *health, uint32_t now_ms);

#endif
