/* A node and its keeper, handed changes without the wire between. */
#include "node/commanding.h"
#include "node/keeper.h"

typedef struct {
    fs_node node;
    fs_keeper keeper;
} probe;

size_t keeper_size(void);
size_t keeper_words(void);
int keeper_boot(probe *board, const fs_storage *storage, const uint8_t *installed, size_t size);
int keeper_change(probe *board, const uint8_t *values, uint8_t size);
int32_t keeper_lat_e7(const probe *board);
int32_t keeper_lon_e7(const probe *board);

size_t keeper_size(void) {
    return sizeof(probe);
}

size_t keeper_words(void) {
    return FS_KEEPER_WORDS;
}

int keeper_boot(probe *board, const fs_storage *storage, const uint8_t *installed, size_t size) {
    fs_keeper_init(&board->keeper, &board->node, storage, (fs_block){installed, size});
    return (int)fs_keeper_boot(&board->keeper, 0);
}

int keeper_change(probe *board, const uint8_t *values, uint8_t size) {
    const fs_ledger *ledger = &board->node.orders.ledger;
    fs_message message = {.kind = FS_WIRE_CHANGE};
    message.as.change.request = ledger->request + 1;
    message.as.change.ticket = fs_ledger_receipt(ledger, 0, FS_COMMAND_DONE).ticket;
    message.as.change.values_count = size;
    for (size_t i = 0; i < size; i++) {
        message.as.change.values[i] = values[i];
    }
    fs_commanding_receive(&board->node, &message, 0);
    while (ledger->result == FS_COMMAND_BUSY) {
        fs_keeper_tick(&board->keeper, 0);
    }
    return (int)ledger->result;
}

int32_t keeper_lat_e7(const probe *board) {
    return board->node.settings.lat_e7;
}

int32_t keeper_lon_e7(const probe *board) {
    return board->node.settings.lon_e7;
}
