#include "command/ledger.h"

static int64_t ticket_of(const fs_ledger *ledger) {
    return (int64_t)((uint64_t)ledger->epoch << 32 | ledger->obeyed);
}

fs_wire_receipt fs_ledger_receipt(const fs_ledger *ledger, uint32_t request,
                                  fs_command_result result) {
    return (fs_wire_receipt){request, ticket_of(ledger), (uint8_t)result};
}

bool fs_ledger_admit(fs_ledger *ledger, uint32_t request, int64_t ticket,
                     fs_command_result *answer) {
    if (ledger->obeyed > 0 && request == ledger->request && ledger->result != FS_COMMAND_BUSY) {
        *answer = ledger->result;
        return false;
    }
    if (ledger->is_busy || ticket != ticket_of(ledger)) {
        *answer = ledger->is_busy ? FS_COMMAND_BUSY : FS_COMMAND_WRONG_TICKET;
        return false;
    }
    *ledger = (fs_ledger){ledger->epoch, ledger->obeyed + 1, request, FS_COMMAND_BUSY, true};
    return true;
}

void fs_ledger_settle(fs_ledger *ledger, fs_command_result result) {
    ledger->result = result;
    ledger->is_busy = result == FS_COMMAND_RESTARTING;
}
