/* The first bytes of MQTT 3.1.1's packets (its section 2.2), and the flags of a PUBLISH. */
#ifndef FS_MQTT_PACKETS_H
#define FS_MQTT_PACKETS_H

enum {
    FS_PACKET_CONNECT = 0x10,
    FS_PACKET_PUBLISH = 0x30,
    FS_PACKET_PUBACK = 0x40,
    FS_PACKET_SUBSCRIBE = 0x82,
    FS_PACKET_SUBACK = 0x90,
    FS_PACKET_PINGREQ = 0xC0,
    FS_PACKET_PINGRESP = 0xD0,
    FS_PACKET_DISCONNECT = 0xE0,
};

enum {
    FS_PUBLISH_RETAIN = 0x01,
    FS_PUBLISH_QOS_1 = 0x02,
    FS_PUBLISH_DUPLICATE = 0x08,
};

#endif
