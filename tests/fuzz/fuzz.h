/* What the libFuzzer targets share. ci/fuzz.py builds and runs them. */
#ifndef FUZZ_H
#define FUZZ_H

#include "base/bytes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) require(condition, #condition, __FILE__, __LINE__)

static inline void require(bool holds, const char *text, const char *file, int line) {
    if (!holds) {
        (void)fprintf(stderr, "%s:%d: not true: %s\n", file, line, text);
        abort();
    }
}

/* A script is a row of steps: an action, a length, and that many bytes or all that are left. */
typedef struct {
    uint8_t action;
    fs_reader data;
} fuzz_step;

static inline fuzz_step next_step(fs_reader *script, unsigned actions) {
    const uint8_t action = (uint8_t)(fs_read_uint(script, 1) % actions);
    const size_t wanted = (size_t)fs_read_uint(script, 2) % 512;
    const size_t size = wanted < script->left ? wanted : script->left;
    return (fuzz_step){action, fs_reader_on(fs_read_span(script, size), size)};
}

#endif
