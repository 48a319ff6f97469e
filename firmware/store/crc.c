#include "store/crc.h"

/* Bit by bit, since it runs seldom and a table would take 1 KB. */
uint32_t fs_crc32(const uint8_t *bytes, size_t size) {
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        for (unsigned bit = 0; bit < 8; bit++) {
            crc = crc >> 1 ^ (crc & 1U ? 0xEDB88320U : 0);
        }
    }
    return ~crc;
}
