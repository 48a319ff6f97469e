#include "store/settings.h"

#include "store/crc.h"

fs_status fs_settings_read(fs_wire_settings *settings, const uint8_t *block, size_t size) {
    fs_reader reader = fs_reader_on(block, size);
    const uint64_t magic = fs_read_uint(&reader, 4);
    const uint64_t version = fs_read_uint(&reader, 1);
    const size_t length = (size_t)fs_read_uint(&reader, 2);
    fs_reader fields = fs_reader_on(fs_read_span(&reader, length), length);
    const size_t covered = size - reader.left;
    const uint64_t crc = fs_read_uint(&reader, 4);
    if (reader.failed || magic != FS_SETTINGS_MAGIC || crc != fs_crc32(block, covered)) {
        return FS_MALFORMED;
    }
    if (version != FS_SETTINGS_VERSION) {
        return FS_WRONG_VERSION;
    }
    fs_wire_read_settings(&fields, settings);
    return fields.failed ? FS_MALFORMED : FS_OK;
}
