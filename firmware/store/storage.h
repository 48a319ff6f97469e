/* Memory that outlasts a power cut and is written a word at a time, such as EEPROM. */
#ifndef FS_STORE_STORAGE_H
#define FS_STORE_STORAGE_H

#include <stdbool.h>
#include <stdint.h>

/* Read and write only after `is_idle` has returned true, and ask again after each write. Neither
 * waits. A cut may leave anything in the word being written, but harms no other. */
typedef struct {
    const uint32_t *words;
    bool (*is_idle)(void *context);
    void (*write)(void *context, const uint32_t *place, uint32_t word);
    void *context;
} fs_storage;

static inline void fs_storage_await(const fs_storage *storage) {
    while (!storage->is_idle(storage->context)) {
    }
}

#endif
