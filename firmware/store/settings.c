#include "store/settings.h"

#include "store/crc.h"

#define LENGTH_AT 5U
#define FIELDS_AT 7U
#define ARRAY 0x80U

/* Each field's size, or ARRAY and the size of an item. */
static const uint8_t shapes[] = FS_SETTINGS_SHAPES;

_Static_assert(sizeof shapes <= 8 * sizeof(fs_setting_set), "a set has a bit for each field");

static fs_status open_block(fs_reader *fields, const uint8_t *block, size_t size) {
    fs_reader reader = fs_reader_on(block, size);
    const uint64_t magic = fs_read_uint(&reader, 4);
    const uint64_t version = fs_read_uint(&reader, 1);
    const size_t length = (size_t)fs_read_uint(&reader, 2);
    const uint8_t *start = fs_read_span(&reader, length);
    const size_t covered = size - reader.left;
    const uint64_t crc = fs_read_uint(&reader, 4);
    if (reader.failed || magic != FS_SETTINGS_MAGIC || crc != fs_crc32(block, covered)) {
        *fields = fs_reader_on(block, 0);
        return FS_MALFORMED;
    }
    *fields = fs_reader_on(start, length);
    return version == FS_SETTINGS_VERSION ? FS_OK : FS_WRONG_VERSION;
}

fs_status fs_settings_read(fs_wire_settings *settings, const uint8_t *block, size_t size) {
    fs_reader fields;
    const fs_status status = open_block(&fields, block, size);
    if (status != FS_OK) {
        return status;
    }
    fs_wire_read_settings(&fields, settings);
    return fields.failed ? FS_MALFORMED : FS_OK;
}

uint32_t fs_settings_mark(const uint8_t *block, size_t size) {
    fs_reader fields;
    return open_block(&fields, block, size) == FS_OK ? fs_crc32(fields.next, fields.left) : 0;
}

/* Steps over a value and returns its bytes; none if it is cut short. */
static fs_reader take_value(fs_reader *reader, unsigned shape) {
    const bool is_array = (shape & ARRAY) != 0 && reader->left > 0;
    const size_t size = is_array ? 1 + (reader->next[0] * (shape & ~ARRAY)) : shape;
    const uint8_t *start = fs_read_span(reader, size);
    return fs_reader_on(start, start == NULL ? 0 : size);
}

static bool differ(fs_reader one, fs_reader other) {
    bool different = one.left != other.left;
    for (size_t i = 0; !different && i < one.left; i++) {
        different = one.next[i] != other.next[i];
    }
    return different;
}

static void close_block(fs_writer *out) {
    if (!out->failed) {
        fs_writer length = fs_writer_on(out->bytes + LENGTH_AT, 2);
        fs_write_uint(&length, out->size - FIELDS_AT, 2);
        fs_write_uint(out, fs_crc32(out->bytes, out->size), 4);
    }
}

fs_setting_set fs_settings_change(fs_writer *out, const uint8_t *block, size_t size,
                                  fs_reader values) {
    fs_reader fields;
    if (open_block(&fields, block, size) != FS_OK) {
        out->failed = true;
        return 0;
    }
    fs_write_bytes(out, block, FIELDS_AT);
    fs_setting_set changed = 0;
    for (unsigned number = 0; number < sizeof shapes; number++) {
        const fs_reader old = take_value(&fields, shapes[number]);
        fs_reader value = old;
        if (values.left > 0 && values.next[0] == number) {
            (void)fs_read_span(&values, 1);
            value = take_value(&values, shapes[number]);
        }
        changed |= differ(old, value) ? FS_SETTING_BIT(number) : 0;
        fs_write_bytes(out, value.next, value.left);
    }
    out->failed = out->failed || fields.failed || values.failed || values.left > 0;
    close_block(out);
    return changed;
}
