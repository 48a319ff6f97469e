#include "mqtt/parser.h"

#define MAX_LENGTH_BYTES 4

static fs_parse_result finish_if_whole(fs_mqtt_parser *parser) {
    if (parser->received < parser->length) {
        return FS_PARSE_MORE;
    }
    parser->stage = FS_AT_FIRST_BYTE;
    return parser->length > FS_MQTT_MAX_BODY ? FS_PARSE_OVERSIZE : FS_PARSE_PACKET;
}

static fs_parse_result take_length(fs_mqtt_parser *parser, uint8_t byte) {
    parser->length |= (uint32_t)(byte & 0x7FU) << 7 * parser->length_bytes++;
    if ((byte & 0x80U) == 0) {
        parser->stage = FS_AT_BODY;
        return finish_if_whole(parser);
    }
    if (parser->length_bytes == MAX_LENGTH_BYTES) {
        parser->stage = FS_AT_FIRST_BYTE;
        return FS_PARSE_BROKEN;
    }
    return FS_PARSE_MORE;
}

fs_parse_result fs_mqtt_parse(fs_mqtt_parser *parser, uint8_t byte) {
    if (parser->stage == FS_AT_FIRST_BYTE) {
        parser->first_byte = byte;
        parser->length = 0;
        parser->length_bytes = 0;
        parser->received = 0;
        parser->stage = FS_AT_LENGTH;
        return FS_PARSE_MORE;
    }
    if (parser->stage == FS_AT_LENGTH) {
        return take_length(parser, byte);
    }
    if (parser->received < FS_MQTT_MAX_BODY) {
        parser->body[parser->received] = byte;
    }
    parser->received++;
    return finish_if_whole(parser);
}
