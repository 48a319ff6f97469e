/* The simulator's side of the firmware core: what a board's main loop does in one step. */
#include "node/keeper.h"

#define TICK_MS 10U

/* Starts zeroed, as a new chip's EEPROM does. */
typedef struct {
    fs_node node;
    fs_keeper keeper;
    fs_storage storage;
    uint32_t words[FS_KEEPER_WORDS];
} fs_simulated_board;

size_t fs_simulator_board_size(void);
fs_status fs_simulator_boot(fs_simulated_board *board, const uint8_t *settings, size_t size,
                            uint32_t now_ms);
bool fs_simulator_warns(const fs_simulated_board *board);
bool fs_simulator_alerts(const fs_simulated_board *board);
size_t fs_simulator_step(fs_simulated_board *board, uint32_t now_ms, uint32_t step_ms,
                         const int32_t *rows, size_t row_count, const uint32_t *inputs_uv,
                         const uint8_t *in, size_t in_size, uint8_t *out, size_t line_bytes);

size_t fs_simulator_board_size(void) {
    return sizeof(fs_simulated_board);
}

static bool is_idle(void *context) {
    (void)context;
    return true;
}

static void write(void *context, const uint32_t *place, uint32_t word) {
    uint32_t *words = context;
    words[place - words] = word;
}

/* `settings` must outlive the board. */
fs_status fs_simulator_boot(fs_simulated_board *board, const uint8_t *settings, size_t size,
                            uint32_t now_ms) {
    board->storage = (fs_storage){board->words, is_idle, write, board->words};
    fs_keeper_init(&board->keeper, &board->node, &board->storage, (fs_block){settings, size});
    return fs_keeper_boot(&board->keeper, now_ms);
}

bool fs_simulator_warns(const fs_simulated_board *board) {
    return fs_node_warns(&board->node);
}

bool fs_simulator_alerts(const fs_simulated_board *board) {
    return fs_node_alerts(&board->node);
}

static void keep(fs_keeper *keeper, uint32_t now_ms) {
    fs_keeper_tick(keeper, now_ms);
    /* Only sound settings are stored, and this storage never wears. */
    if (fs_keeper_wants_boot(keeper) && fs_keeper_boot(keeper, now_ms) != FS_OK) {
        __builtin_trap();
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
        keep(&board->keeper, now_ms);
    }
    return sent;
}
