/* Bounded big-endian reading and writing. A failure sticks, so callers check once at the end. */
#ifndef FS_BASE_BYTES_H
#define FS_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint8_t *next;
    size_t left;
    bool failed;
} fs_reader;

typedef struct {
    uint8_t *bytes;
    size_t capacity;
    size_t size;
    bool failed;
} fs_writer;

fs_reader fs_reader_on(const uint8_t *bytes, size_t size);
/* Steps over `size` bytes and returns where they start, or NULL if there are fewer. */
const uint8_t *fs_read_span(fs_reader *reader, size_t size);
/* 0 past the end. */
uint64_t fs_read_uint(fs_reader *reader, size_t size);
/* One byte; above `most` it fails the reader and gives 0. */
uint8_t fs_read_count(fs_reader *reader, uint8_t most);

fs_writer fs_writer_on(uint8_t *bytes, size_t capacity);
void fs_write_uint(fs_writer *writer, uint64_t value, size_t size);
void fs_write_bytes(fs_writer *writer, const uint8_t *bytes, size_t size);
/* Without the terminator. */
void fs_write_text(fs_writer *writer, const char *text);

/* Zeroes a large struct in place; assigning a literal could put a copy on the stack. */
void fs_clear(void *object, size_t size);

#endif
