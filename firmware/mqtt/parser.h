/* Finds MQTT packets in a byte stream, however it is cut up. */
#ifndef FS_MQTT_PARSER_H
#define FS_MQTT_PARSER_H

#include "base/bytes.h"

#define FS_MQTT_MAX_BODY 416U

typedef enum {
    FS_PARSE_MORE,
    FS_PARSE_PACKET,   /* `first_byte`, `body` and `length` hold it until the next byte */
    FS_PARSE_OVERSIZE, /* likewise, but `body` holds only its start */
    FS_PARSE_BROKEN,   /* the framing is lost */
} fs_parse_result;

/* Starts zeroed. */
typedef struct {
    uint32_t length;
    uint32_t received;
    uint8_t first_byte;
    uint8_t length_bytes;
    enum {
        FS_AT_FIRST_BYTE,
        FS_AT_LENGTH,
        FS_AT_BODY
    } stage;
    uint8_t body[FS_MQTT_MAX_BODY];
} fs_mqtt_parser;

fs_parse_result fs_mqtt_parse(fs_mqtt_parser *parser, uint8_t byte);

#endif
