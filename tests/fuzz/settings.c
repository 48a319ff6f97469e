/* The stored settings block. Any settings that a node accepts, it must be able to run with. */
#include "store/settings.h"
#include "node/node.h"
#include "store/crc.h"

#include "fuzz.h"

#define STEPS 24U

static fs_node node;

static void run(void) {
    static const uint8_t connack[] = {0x20, 2, 0, 0};
    uint8_t out[256];
    for (uint32_t step = 0; step < STEPS; step++) {
        const uint32_t now_ms = step * 100;
        const int32_t swing_ug = step % 2 ? INT32_MAX : INT32_MIN;
        fs_node_sample(&node, &(fs_sample){swing_ug, swing_ug, swing_ug}, now_ms);
        fs_node_analog(&node, step % 2 ? node.settings.low_uv : node.settings.high_uv, now_ms);
        fs_node_tick(&node, now_ms);
        (void)fs_node_transmit(&node, out, sizeof out, now_ms);
        if (step == 1) {
            fs_node_receive(&node, connack, sizeof connack, now_ms);
            fs_node_gnss(&node, 1700000000000, node.settings.lat_e7, node.settings.lon_e7, now_ms);
        }
    }
}

/* The input is tried as a block, and then as the fields of a block whose checksum is right. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fs_wire_settings settings;
    REQUIRE(fs_settings_read(&settings, data, size) != FS_FULL);

    uint8_t bytes[1024];
    fs_writer block = fs_writer_on(bytes, sizeof bytes);
    fs_write_uint(&block, FS_SETTINGS_MAGIC, 4);
    fs_write_uint(&block, FS_SETTINGS_VERSION, 1);
    fs_write_uint(&block, size, 2);
    fs_write_bytes(&block, data, size);
    fs_write_uint(&block, fs_crc32(bytes, block.size), 4);
    if (!block.failed && fs_node_init(&node, bytes, block.size, 1, 0) == FS_OK) {
        run();
    }
    return 0;
}
