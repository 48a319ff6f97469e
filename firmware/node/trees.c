#include "node/trees.h"

fs_status fs_trees_init(fs_node *node, uint32_t now_ms) {
    const fs_wire_settings *own = &node->settings;
    fs_status status = fs_multicast_create(&node->multicast, &own->id, now_ms);
    for (unsigned i = 0; status == FS_OK && i < own->leaders_count; i++) {
        status = fs_multicast_follow(&node->multicast, &own->leaders[i], now_ms);
    }
    node->links.reported_ms = now_ms;
    return status;
}

/* Not inlined, or the report would lie on the stack under every frame that is delivered. */
__attribute__((noinline)) static void report_links(fs_node *node, uint32_t now_ms) {
    fs_links_ids ids;
    fs_message message;
    message.kind = FS_WIRE_LINKS;
    message.sender = node->settings.id;
    fs_links_write(&node->links, &node->multicast, &message.as.links, &ids);
    if (fs_uplink_to_gateway(&node->uplink, &message, FS_MQTT_BEST_EFFORT) == FS_OK) {
        fs_links_sent(&node->links, &message.as.links, now_ms);
    }
}

void fs_trees_tick(fs_node *node, uint32_t now_ms) {
    fs_multicast_tick(&node->multicast, &node->overlay, now_ms);
    /* The report waits for an idle line. */
    if (fs_links_due(&node->links, &node->multicast, now_ms) &&
        fs_outbox_room(&node->uplink.mqtt.fleeting) == FS_OUTBOX_SIZE) {
        report_links(node, now_ms);
    }
}
