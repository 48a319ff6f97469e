/* What a gauge does about its analog input. Private to node/. */
#ifndef FS_NODE_GAUGING_H
#define FS_NODE_GAUGING_H

#include "node/node.h"

void fs_gauging_send_held_readings(fs_node *node);

#endif
