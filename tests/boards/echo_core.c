/* Stands in for firmware/node, so that tests see exactly what the board hands the core.
 * With settings "E" it echoes the UART; with "S" it reports each sample as four int32: x, y, z and
 * at_ms. Either way it says "boot" first, and faults on receiving "!" under "S". */
#include "node/keeper.h"

#define QUEUE_BYTES 2048U

static uint8_t mode;
static uint8_t queue[QUEUE_BYTES];
static uint32_t added, taken;

static void put(const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        queue[added++ % QUEUE_BYTES] = ((const uint8_t *)bytes)[i];
    }
}

fs_status fs_node_init(fs_node *node, const uint8_t *settings, size_t size, uint32_t boot_epoch,
                       uint32_t now_ms) {
    (void)node, (void)size, (void)boot_epoch, (void)now_ms;
    mode = settings[0];
    if (mode != 'E' && mode != 'S') {
        return FS_MALFORMED;
    }
    put("boot", 4);
    return FS_OK;
}

void fs_node_sample(fs_node *node, const fs_sample *sample, uint32_t at_ms) {
    (void)node;
    if (mode == 'S') {
        put(sample, sizeof *sample);
        put(&at_ms, sizeof at_ms);
    }
}

void fs_node_receive(fs_node *node, const uint8_t *bytes, size_t size, uint32_t now_ms) {
    (void)node, (void)now_ms;
    if (mode == 'E') {
        put(bytes, size);
    } else if (bytes[0] == '!') {
        __builtin_trap();
    }
}

void fs_node_tick(fs_node *node, uint32_t now_ms) {
    (void)node, (void)now_ms;
}

size_t fs_node_transmit(fs_node *node, uint8_t *out, size_t capacity, uint32_t now_ms) {
    (void)node, (void)now_ms;
    size_t size = 0;
    while (size < capacity && taken != added) {
        out[size++] = queue[taken++ % QUEUE_BYTES];
    }
    return size;
}
