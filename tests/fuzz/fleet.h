/* The nodes of the `node` target. seeds.py writes the definitions. */
#ifndef FUZZ_FLEET_H
#define FUZZ_FLEET_H

#include <stdint.h>

#define FUZZ_NODES 4

extern const uint8_t fuzz_settings[FUZZ_NODES][512];
/* How each node's inbox topic ends. */
extern const char *const fuzz_inboxes[FUZZ_NODES];

#endif
