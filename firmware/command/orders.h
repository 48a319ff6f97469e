/* What a node remembers of its commands. */
#ifndef FS_COMMAND_ORDERS_H
#define FS_COMMAND_ORDERS_H

#include "command/ledger.h"

typedef struct {
    fs_ledger ledger;
    uint32_t restart_ms; /* if the ledger's result is FS_COMMAND_RESTARTING */
    bool has_change;     /* that the keeper has yet to take up */
    uint8_t change_size;
    uint8_t change[FS_WIRE_CHANGE_MAX_VALUES];
} fs_orders;

#endif
