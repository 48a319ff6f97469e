#include "node/node.h"

size_t probe_node_size(void) {
    return sizeof(fs_node);
}

const fs_clock *probe_clock(const fs_node *node) {
    return &node->clock;
}
