/* The wire decoder and the seal. What decodes must encode to the same bytes. */
#include "generated/wire.h"
#include "trust/seal.h"

#include "fuzz.h"

static void check_frame(const uint8_t *data, size_t size) {
    fs_message message;
    if (fs_wire_decode(&message, data, size) != FS_OK) {
        return;
    }
    uint8_t again[FS_WIRE_MAX_FRAME];
    const size_t used = fs_wire_encode(&message, again, sizeof again);
    REQUIRE(used > 0 && used <= size && memcmp(again, data, used) == 0);
    REQUIRE(fs_wire_decode(&message, data, used - 1) != FS_OK);
}

static void check_seal(const uint8_t *data, size_t size) {
    static const uint8_t key[32] = {1};
    static const fs_id to = {{2}};
    fs_seal seal;
    const size_t frame_size = fs_seal_read(&seal, data, size);
    if (frame_size > 0) {
        REQUIRE(frame_size >= FS_FRAME_HEADER_SIZE && frame_size + FS_SEAL_SIZE <= size);
        REQUIRE(!fs_seal_verify(data, size, key, &to));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check_frame(data, size);
    check_seal(data, size);
    return 0;
}
