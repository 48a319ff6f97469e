#include "node/keeper.h"

#include "node/commanding.h"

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

/* Changes hold for the block that they were made to, so installing another one undoes them. */
static uint32_t basis(const fs_keeper *keeper) {
    return fs_settings_mark(keeper->installed.bytes, keeper->installed.size);
}

static fs_block current_settings(const fs_keeper *keeper) {
    const fs_block changed = fs_slots_latest(keeper->storage->words + SETTINGS, basis(keeper));
    return changed.size > 0 ? changed : keeper->installed;
}

fs_status fs_keeper_boot(fs_keeper *keeper, uint32_t now_ms) {
    const uint32_t *words = keeper->storage->words;
    fs_storage_await(keeper->storage);
    const fs_block settings = current_settings(keeper);
    /* Checked first, so that a board that keeps trying doesn't wear out its epochs. */
    if (!fs_commanding_is_sound(settings.bytes, settings.size)) {
        return FS_MALFORMED;
    }
    const uint32_t epoch = fs_epoch_advance(keeper->storage, words + EPOCHS);
    if (epoch == 0) {
        return FS_FULL;
    }
    const fs_status status =
        fs_node_init(keeper->node, settings.bytes, settings.size, epoch, now_ms);
    if (status == FS_OK) {
        const fs_block learned = fs_slots_latest(words + LEARNING, 0);
        fs_node_restore(keeper->node, learned.bytes, learned.size);
        keeper->wants_boot = false;
    }
    return status;
}

static void begin_change(fs_keeper *keeper, fs_reader values, uint32_t now_ms) {
    const fs_block old = current_settings(keeper);
    fs_writer draft = fs_writer_on(draft_block(keeper), FS_KEEPER_BLOCK_SIZE);
    const fs_setting_set changing = fs_settings_change(&draft, old.bytes, old.size, values);
    if (draft.failed || !fs_commanding_is_sound(draft.bytes, draft.size)) {
        fs_commanding_settle(keeper->node, FS_COMMAND_REFUSED, now_ms);
    } else if (changing == 0) {
        fs_commanding_settle(keeper->node, FS_COMMAND_DONE, now_ms);
    } else {
        const uint32_t *pair = keeper->storage->words + SETTINGS;
        keeper->saving = fs_slots_save(pair, basis(keeper), keeper->draft, draft.size);
        keeper->changing = changing;
    }
}

static void end_change(fs_keeper *keeper, uint32_t now_ms) {
    if (fs_slots_is_saved(&keeper->saving, keeper->storage->words + SETTINGS)) {
        fs_commanding_adopt(keeper->node, draft_block(keeper), FS_KEEPER_BLOCK_SIZE,
                            keeper->changing, now_ms);
    } else {
        fs_commanding_settle(keeper->node, FS_COMMAND_NOT_STORED, now_ms);
    }
    keeper->changing = 0;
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
    fs_reader values;
    if (keeper->changing != 0) {
        end_change(keeper, now_ms);
    } else if (fs_commanding_take_change(keeper->node, &values)) {
        begin_change(keeper, values, now_ms);
    } else if (fs_commanding_wants_boot(keeper->node, now_ms)) {
        keeper->wants_boot = true;
    } else if (fs_rest_is_over(&keeper->rest, now_ms)) {
        save_learning(keeper, now_ms);
    }
}

bool fs_keeper_wants_boot(const fs_keeper *keeper) {
    return keeper->wants_boot;
}
