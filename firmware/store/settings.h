/* The stored settings block: magic, version, the fields' length, the fields, and a CRC-32. */
#ifndef FS_STORE_SETTINGS_H
#define FS_STORE_SETTINGS_H

#include "generated/wire.h"

/* `size` may exceed the block, so that a whole flash region can be passed. */
FS_CHECKED fs_status fs_settings_read(fs_wire_settings *settings, const uint8_t *block,
                                      size_t size);

#endif
