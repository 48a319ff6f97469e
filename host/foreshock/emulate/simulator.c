/* The simulator's side of the firmware core: what a board's main loop does in one step. */
#include "node/node.h"
#include "store/slots.h"

#define TICK_MS 10U

_Static_assert((size_t)FS_AGENT_SAVED_SIZE <= FS_SLOT_CAPACITY, "a slot holds what was learned");

/* Starts zeroed, as a new chip's EEPROM does. */
typedef struct {
    fs_node node;
    fs_slots slots;
    uint32_t storage[2 * FS_SLOT_WORDS];
} fs_simulated_board;

size_t fs_simulator_board_size(void);
fs_status fs_simulator_boot(fs_simulated_board *board, const uint8_t *settings, size_t size,
                            uint32_t now_ms);
bool fs_simulator_warns(const fs_simulated_board *board);
size_t fs_simulator_step(fs_simulated_board *board, uint32_t now_ms, uint32_t step_ms,
                         const int32_t *rows, size_t row_count, const uint32_t *inputs_uv,
                         const uint8_t *in, size_t in_size, uint8_t *out, size_t line_bytes);

size_t fs_simulator_board_size(void) {
    return sizeof(fs_simulated_board);
}

fs_status fs_simulator_boot(fs_simulated_board *board, const uint8_t *settings, size_t size,
                            uint32_t now_ms) {
    const fs_status status = fs_node_init(&board->node, settings, size, now_ms);
    if (status == FS_OK) {
        const size_t saved = fs_slots_open(&board->slots, board->storage);
        fs_node_restore(&board->node, fs_slots_block(&board->slots), saved);
    }
    return status;
}

bool fs_simulator_warns(const fs_simulated_board *board) {
    return fs_node_warns(&board->node);
}

static void save(fs_simulated_board *board, uint32_t now_ms) {
    fs_slots *slots = &board->slots;
    if (fs_slots_ready(slots, now_ms)) {
        const size_t size = fs_node_offer(&board->node, fs_slots_block(slots), FS_SLOT_CAPACITY);
        fs_slots_save(slots, size, now_ms);
    }
    fs_slots_write write;
    if (fs_slots_next(slots, board->storage, &write)) {
        board->storage[write.index] = write.word;
    }
}

/* Each row is a sample's time, x, y and z, and `inputs_uv` has a voltage for each tick. The line
 * carries `line_bytes` a step each way. Returns how many the node wrote to `out`. */
size_t fs_simulator_step(fs_simulated_board *board, uint32_t now_ms, uint32_t step_ms,
                         const int32_t *rows, size_t row_count, const uint32_t *inputs_uv,
                         const uint8_t *in, size_t in_size, uint8_t *out, size_t line_bytes) {
    fs_node *node = &board->node;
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
        fs_node_analog(node, *inputs_uv++, now_ms);
        fs_node_tick(node, now_ms);
        save(board, now_ms);
    }
    return sent;
}
