/* From picks to the alert pin, by way of zones' owners. Private to node/. */
#ifndef FS_NODE_ALERTING_H
#define FS_NODE_ALERTING_H

#include "node/node.h"

/* Follows the zones of the position in the settings. Call at init, and when they change. */
void fs_alerting_move(fs_node *node, uint32_t now_ms);
void fs_alerting_pick(fs_node *node, uint32_t at_ms);
/* Takes a ZonePick or an Alert that came over the overlay; `message` is used as scratch. */
void fs_alerting_receive(fs_node *node, fs_message *message);
/* Call whether connected or not. */
void fs_alerting_tick(fs_node *node, uint32_t now_ms);
/* Sends an alert that is marked as a drill to any one zone, or to FS_NO_ZONE. */
FS_CHECKED fs_status fs_alerting_drill(fs_node *node, uint16_t zone, uint8_t intensity,
                                       uint16_t lifetime_s, uint32_t now_ms);

#endif
