/* How a node comes by UTC. Private to node/. */
#ifndef FS_NODE_TIMEKEEPING_H
#define FS_NODE_TIMEKEEPING_H

#include "node/node.h"

void fs_timekeeping_connected(fs_node *node, uint32_t now_ms);
void fs_timekeeping_receive(fs_node *node, fs_message *message, uint32_t now_ms);
void fs_timekeeping_tick(fs_node *node, uint32_t now_ms);

#endif
