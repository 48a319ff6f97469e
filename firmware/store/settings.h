/* The stored settings block: magic, version, the fields' length, the fields, and a CRC-32. */
#ifndef FS_STORE_SETTINGS_H
#define FS_STORE_SETTINGS_H

#include "generated/wire.h"

#define FS_SETTINGS_MAX_SIZE (4 + 1 + 2 + FS_SETTINGS_MAX_FIELDS_SIZE + 4)

/* A set of FS_SETTING_... */
typedef uint64_t fs_setting_set;
#define FS_SETTING_BIT(number) ((fs_setting_set)1 << (number))

/* Here and below, `size` may exceed the block, so that a whole flash region can be passed. */
FS_CHECKED fs_status fs_settings_read(fs_wire_settings *settings, const uint8_t *block,
                                      size_t size);
/* The CRC of a whole block's fields, which tells it from other blocks. */
uint32_t fs_settings_mark(const uint8_t *block, size_t size);
/* Writes the block with `values` (as in fs_wire_change) in place of its own, and returns the
 * fields that now differ. Malformed values fail the writer; their ranges are not checked. */
fs_setting_set fs_settings_change(fs_writer *out, const uint8_t *block, size_t size,
                                  fs_reader values);

#endif
