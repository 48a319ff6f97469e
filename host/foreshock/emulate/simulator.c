/* The simulator's side of the firmware core: what a board's main loop does in one step. */
#include "node/node.h"

size_t fs_simulator_node_size(void);
size_t fs_simulator_step(fs_node *node, uint32_t now_ms, uint32_t step_ms, const int32_t *rows,
                         size_t row_count, const uint8_t *in, size_t in_size, uint8_t *out,
                         size_t line_bytes);

#define TICK_MS 10U

size_t fs_simulator_node_size(void) {
    return sizeof(fs_node);
}

/* Each row is a sample's time, x, y and z. The line carries `line_bytes` a step each way.
 * Returns how many the node wrote to `out`. */
size_t fs_simulator_step(fs_node *node, uint32_t now_ms, uint32_t step_ms, const int32_t *rows,
                         size_t row_count, const uint8_t *in, size_t in_size, uint8_t *out,
                         size_t line_bytes) {
    const size_t tick_bytes = line_bytes * TICK_MS / step_ms;
    size_t sent = 0;
    for (uint32_t passed_ms = 0; passed_ms < step_ms; passed_ms += TICK_MS) {
        sent += fs_node_transmit(node, out + sent, tick_bytes, now_ms);
        now_ms += TICK_MS;

        const size_t arrived = in_size < tick_bytes ? in_size : tick_bytes;
        fs_node_receive(node, in, arrived, now_ms);
        in += arrived;
        in_size -= arrived;

        for (; row_count > 0 && (int32_t)(now_ms - (uint32_t)rows[0]) > 0; row_count--, rows += 4) {
            fs_node_sample(node, &(fs_sample){rows[1], rows[2], rows[3]}, (uint32_t)rows[0]);
        }
        fs_node_tick(node, now_ms);
    }
    return sent;
}
