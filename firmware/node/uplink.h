/* Messages on a fleet's MQTT topics:
 *
 *     foreshock/FLEET/up/NODE/MESSAGE   to the gateway
 *     foreshock/FLEET/inbox/NODE        to one node
 *     foreshock/FLEET/ring              the overlay's beacon, retained */
#ifndef FS_NODE_UPLINK_H
#define FS_NODE_UPLINK_H

#include "generated/wire.h"
#include "mqtt/client.h"

typedef struct {
    fs_mqtt mqtt;
    const fs_wire_settings *settings;
} fs_uplink;

/* `settings` must outlive the uplink. */
void fs_uplink_init(fs_uplink *uplink, const fs_wire_settings *settings, uint32_t now_ms);
/* Subscribes to our inbox and the beacon. Call on FS_MQTT_CONNECTED. */
FS_CHECKED fs_status fs_uplink_listen(fs_uplink *uplink);
FS_CHECKED fs_status fs_uplink_to_gateway(fs_uplink *uplink, const fs_message *message,
                                          fs_mqtt_delivery delivery);
/* `to` is NULL for a beacon. */
FS_CHECKED fs_status fs_uplink_to_node(fs_uplink *uplink, const fs_id *to,
                                       const fs_message *message);

#endif
