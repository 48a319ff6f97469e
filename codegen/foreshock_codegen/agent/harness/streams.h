/* Recorded levels of some nodes, and how their news travels. See Streams in streams.py. */
#ifndef FS_STREAMS_H
#define FS_STREAMS_H

#include <stddef.h>
#include <stdint.h>

#include "agent/site.h"

typedef struct {
    size_t steps;
    size_t nodes;
    const int16_t *level;       /* [step][node] */
    const fs_agent_site *sites; /* [node] */
    const int32_t *leaders;     /* [node][slot] */
    const int8_t *ages;         /* [step][node][slot] */
} fs_streams;

/* Where in a [step][node] array the news lies that arrives in this slot now, or -1. */
static inline ptrdiff_t fs_arriving(const fs_streams *streams, size_t step, size_t node,
                                    unsigned slot) {
    const ptrdiff_t leader = streams->leaders[(node * FS_AGENT_LEADERS) + slot];
    const int8_t age = streams->ages[(((step * streams->nodes) + node) * FS_AGENT_LEADERS) + slot];
    if (leader < 0 || age < 0 || (size_t)age > step) {
        return -1;
    }
    return (ptrdiff_t)((step - (size_t)age) * streams->nodes) + leader;
}

#endif
