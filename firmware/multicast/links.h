/* Tells the gateway which trees a node is in and under whom, so that a console can draw them. */
#ifndef FS_MULTICAST_LINKS_H
#define FS_MULTICAST_LINKS_H

#include "multicast/multicast.h"

/* Starts zeroed. */
typedef struct {
    uint32_t reported_ms;
    uint16_t revision; /* that was reported, or is being */
    uint8_t first;     /* of the next part, among the trees */
} fs_links;

/* What a Links message points into. */
typedef struct {
    fs_id topics[FS_WIRE_LINKS_MAX_TOPICS];
    fs_id parents[FS_WIRE_LINKS_MAX_PARENTS];
} fs_links_ids;

bool fs_links_due(const fs_links *links, const fs_multicast *multicast, uint32_t now_ms);
/* Writes the next part of the report. Call fs_links_sent once it has been queued. */
void fs_links_write(const fs_links *links, const fs_multicast *multicast, fs_wire_links *part,
                    fs_links_ids *ids);
void fs_links_sent(fs_links *links, const fs_wire_links *part, uint32_t now_ms);

#endif
