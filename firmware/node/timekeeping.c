#include "node/timekeeping.h"

#include "node/sensing.h"

void fs_timekeeping_connected(fs_node *node, uint32_t now_ms) {
    fs_clock_start_asking(&node->clock, now_ms);
}

void fs_timekeeping_receive(fs_node *node, fs_message *message, uint32_t now_ms) {
    if (message->kind != FS_WIRE_TIME_REPLY) {
        return;
    }
    const fs_wire_time_reply *reply = &message->as.time_reply;
    const bool was_set = node->clock.is_set;
    fs_clock_answer(&node->clock, reply->local_ms, reply->time_ms, now_ms);
    if (fs_node_is_gauge(node) && node->clock.is_set != was_set) {
        fs_meter_restart(&node->sensor.meter);
    }
}

void fs_timekeeping_tick(fs_node *node, uint32_t now_ms) {
    fs_clock_tick(&node->clock, now_ms);
    /* A request that waits behind other packets would make the round trip lopsided. */
    if (node->uplink.mqtt.online && fs_outbox_room(&node->uplink.mqtt.fleeting) == FS_OUTBOX_SIZE &&
        fs_clock_wants_time(&node->clock, now_ms)) {
        fs_message message = {.kind = FS_WIRE_TIME_REQUEST, .as.time_request = {now_ms}};
        fs_sensing_report(node, &message, FS_MQTT_BEST_EFFORT);
    }
}
