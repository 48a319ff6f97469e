#include "node/keeper.h"

#include "store/settings.h"

/* Where each part starts in the storage. */
enum {
    EPOCHS = 0,
    SETTINGS = EPOCHS + FS_EPOCH_WORDS,
    LEARNING = SETTINGS + FS_SLOT_PAIR_WORDS,
};

_Static_assert((size_t)FS_AGENT_SAVED_SIZE <= FS_KEEPER_BLOCK_SIZE, "what was learned fits");
_Static_assert(FS_KEEPER_BLOCK_SIZE <= FS_SLOT_CAPACITY, "a slot holds any block");

static uint8_t *draft_block(fs_keeper *keeper) {
    return (uint8_t *)&keeper->draft[FS_SLOT_HEADER_WORDS];
}

void fs_keeper_init(fs_keeper *keeper, fs_node *node, const fs_storage *storage,
                    fs_block installed) {
    fs_clear(keeper, sizeof *keeper);
    keeper->node = node;
    keeper->storage = storage;
    keeper->installed = installed;
}

fs_status fs_keeper_boot(fs_keeper *keeper, uint32_t now_ms) {
    const uint32_t *words = keeper->storage->words;
    const fs_block settings = keeper->installed;
    fs_status status = fs_settings_read(&keeper->node->settings, settings.bytes, settings.size);
    if (status != FS_OK) {
        return status;
    }
    keeper->epoch = fs_epoch_advance(keeper->storage, words + EPOCHS);
    status = fs_node_init(keeper->node, settings.bytes, settings.size, keeper->epoch, now_ms);
    if (status == FS_OK) {
        const fs_block learned = fs_slots_latest(words + LEARNING, 0);
        fs_node_restore(keeper->node, learned.bytes, learned.size);
    }
    return status;
}

static void save_learning(fs_keeper *keeper, uint32_t now_ms) {
    const size_t size = fs_node_offer(keeper->node, draft_block(keeper), FS_KEEPER_BLOCK_SIZE);
    if (size > 0) {
        keeper->saving = fs_slots_save(keeper->storage->words + LEARNING, 0, keeper->draft, size);
        fs_rest_begin(&keeper->rest, now_ms);
    }
}

void fs_keeper_tick(fs_keeper *keeper, uint32_t now_ms) {
    const fs_storage *storage = keeper->storage;
    if (!storage->is_idle(storage->context) || fs_slots_continue(&keeper->saving, storage)) {
        return;
    }
    if (fs_rest_is_over(&keeper->rest, now_ms)) {
        save_learning(keeper, now_ms);
    }
}

bool fs_keeper_wants_boot(const fs_keeper *keeper) {
    return keeper->epoch == 0;
}
