/* Joins the leaders' trees, and reports every tree to the gateway. Private to node/. */
#ifndef FS_NODE_TREES_H
#define FS_NODE_TREES_H

#include "node/node.h"

FS_CHECKED fs_status fs_trees_init(fs_node *node, uint32_t now_ms);
/* Only while connected. */
void fs_trees_tick(fs_node *node, uint32_t now_ms);

#endif
