#include "trust/seal.h"

#define DATED (UINT64_C(1) << 47)

static void write_stamp(fs_writer *writer, const fs_stamp *stamp) {
    fs_write_uint(writer, stamp->epoch, 4);
    fs_write_uint(writer, stamp->sequence, 5);
    fs_write_uint(writer, ((uint64_t)stamp->time_ms % DATED) | (stamp->is_dated ? DATED : 0), 6);
}

static void read_stamp(fs_reader *reader, fs_stamp *stamp) {
    stamp->epoch = (uint32_t)fs_read_uint(reader, 4);
    stamp->sequence = fs_read_uint(reader, 5);
    const uint64_t time = fs_read_uint(reader, 6);
    stamp->time_ms = (int64_t)(time % DATED);
    stamp->is_dated = time >= DATED;
}

static void make_tag(uint8_t *tag, const uint8_t *bytes, size_t size, const uint8_t *key,
                     const fs_id *to) {
    uint8_t destination[4 * FS_ID_WORDS];
    fs_writer writer = fs_writer_on(destination, sizeof destination);
    fs_id_write(&writer, to);
    fs_blake2s hash;
    fs_blake2s_init(&hash, key, FS_TAG_SIZE);
    fs_blake2s_add(&hash, destination, sizeof destination);
    fs_blake2s_add(&hash, bytes, size);
    fs_blake2s_finish(&hash, tag);
}

void fs_seal_close(fs_writer *payload, const fs_seal *seal, const uint8_t *key, const fs_id *to) {
    if (seal->role != FS_SEAL_PLAIN) {
        write_stamp(payload, &seal->echo);
    }
    write_stamp(payload, &seal->stamp);
    fs_write_uint(payload, seal->role, 1);
    uint8_t tag[FS_TAG_SIZE];
    make_tag(tag, payload->bytes, payload->size, key, to);
    fs_write_bytes(payload, tag, sizeof tag);
}

size_t fs_seal_read(fs_seal *seal, const uint8_t *payload, size_t size) {
    if (size < FS_SEAL_SIZE) {
        return 0;
    }
    const uint8_t role = payload[size - FS_TAG_SIZE - 1];
    const size_t seal_size = role == FS_SEAL_PLAIN ? FS_SEAL_SIZE : FS_SEAL_MAX_SIZE;
    if (role > FS_SEAL_PROOF || size < FS_FRAME_HEADER_SIZE + seal_size) {
        return 0;
    }
    seal->role = (fs_seal_role)role;
    fs_reader reader = fs_reader_on(payload + size - seal_size, seal_size);
    if (role != FS_SEAL_PLAIN) {
        read_stamp(&reader, &seal->echo);
    }
    read_stamp(&reader, &seal->stamp);
    return size - seal_size;
}

bool fs_seal_verify(const uint8_t *payload, size_t size, const uint8_t *key, const fs_id *to) {
    uint8_t tag[FS_TAG_SIZE];
    make_tag(tag, payload, size - FS_TAG_SIZE, key, to);
    volatile unsigned difference = 0; /* so that the compiler adds no early exit */
    for (size_t i = 0; i < FS_TAG_SIZE; i++) {
        difference |= (unsigned)tag[i] ^ payload[size - FS_TAG_SIZE + i];
    }
    return difference == 0;
}

void fs_seal_cipher(uint8_t *bytes, size_t size, const uint8_t *key, const fs_stamp *stamp) {
    uint8_t pad[FS_BLAKE2S_MAX_DIGEST];
    for (size_t i = 0; i < size; i++) {
        if (i % sizeof pad == 0) {
            fs_writer nonce = fs_writer_on(pad, sizeof pad);
            fs_write_text(&nonce, "E");
            write_stamp(&nonce, stamp);
            fs_write_uint(&nonce, i / sizeof pad, 1);
            fs_blake2s hash;
            fs_blake2s_init(&hash, key, sizeof pad);
            fs_blake2s_add(&hash, pad, nonce.size);
            fs_blake2s_finish(&hash, pad);
        }
        bytes[i] ^= pad[i % sizeof pad];
    }
}
