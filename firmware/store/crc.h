#ifndef FS_STORE_CRC_H
#define FS_STORE_CRC_H

#include <stddef.h>
#include <stdint.h>

/* CRC-32, as zlib computes it. */
uint32_t fs_crc32(const uint8_t *bytes, size_t size);

#endif
