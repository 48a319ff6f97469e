#include "multicast/links.h"

#define SHORTEST_GAP_MS 10000U
#define LONGEST_GAP_MS 1200000U /* for a gateway that missed the last report */

bool fs_links_due(const fs_links *links, const fs_multicast *multicast, uint32_t now_ms) {
    const uint32_t gap_ms =
        links->revision == multicast->revision ? LONGEST_GAP_MS : SHORTEST_GAP_MS;
    return links->first > 0 || now_ms - links->reported_ms >= gap_ms;
}

void fs_links_write(const fs_links *links, const fs_multicast *multicast, fs_wire_links *part,
                    fs_links_ids *ids) {
    *part = (fs_wire_links){.revision = multicast->revision,
                            .first = links->revision == multicast->revision ? links->first : 0,
                            .topics.array = ids->topics,
                            .parents.array = ids->parents};
    for (unsigned i = 0; i < FS_MULTICAST_TREES; i++) {
        const fs_tree *tree = &multicast->trees[i];
        if (tree->state != FS_TREE_ATTACHED && tree->state != FS_TREE_ROOT) {
            continue;
        }
        if (part->total++ >= part->first && part->topics_count < FS_WIRE_LINKS_MAX_TOPICS) {
            ids->topics[part->topics_count++] = tree->topic;
            ids->parents[part->parents_count++] = tree->parent;
        }
    }
}

void fs_links_sent(fs_links *links, const fs_wire_links *part, uint32_t now_ms) {
    const uint8_t next = (uint8_t)(part->first + part->topics_count);
    *links = (fs_links){now_ms, part->revision, next < part->total ? next : 0};
}
