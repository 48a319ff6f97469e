/* Boots a node from its storage, and keeps there what must outlast a power cut: the boot epoch,
 * changed settings, and what the agent has learned. Every board's main loop has one. */
#ifndef FS_NODE_KEEPER_H
#define FS_NODE_KEEPER_H

#include "node/node.h"
#include "store/epoch.h"
#include "store/rest.h"
#include "store/settings.h"
#include "store/slots.h"

#define FS_KEEPER_WORDS (FS_EPOCH_WORDS + (2 * FS_SLOT_PAIR_WORDS))
#define FS_KEEPER_BLOCK_SIZE FS_SETTINGS_MAX_SIZE /* also holds what the agent has learned */

/* Its fields are private. */
typedef struct {
    fs_node *node;
    const fs_storage *storage;
    fs_block installed;
    fs_slots_saving saving;
    fs_rest rest;
    fs_setting_set changing; /* by the save under way */
    bool wants_boot;
    uint32_t draft[FS_SLOT_HEADER_WORDS + ((FS_KEEPER_BLOCK_SIZE + 3) / 4)];
} fs_keeper;

/* `installed` is the region with the settings block that the board was programmed with. It, the
 * node and the storage's FS_KEEPER_WORDS must outlive the keeper. */
void fs_keeper_init(fs_keeper *keeper, fs_node *node, const fs_storage *storage,
                    fs_block installed);
/* Stores the next epoch, waiting for the storage, and starts the node. FS_FULL means that the
 * storage is worn out: a node that reused an epoch could be sent recorded commands. */
FS_CHECKED fs_status fs_keeper_boot(fs_keeper *keeper, uint32_t now_ms);
/* Call after each fs_node_tick. Writes at most a word, and never waits. */
void fs_keeper_tick(fs_keeper *keeper, uint32_t now_ms);
/* Whether to call fs_keeper_boot again now. The node may then want the other kind of sensor. */
bool fs_keeper_wants_boot(const fs_keeper *keeper);

#endif
