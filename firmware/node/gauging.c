#include "node/gauging.h"

#include "node/warning.h"

#define LONGEST_WAIT_MS 2000U /* for the leaders' news of a step; else half the step */

bool fs_node_is_gauge(const fs_node *node) {
    return node->settings.step_ms != 0;
}

void fs_gauging_send_held_readings(fs_node *node) {
    fs_message message;
    message.kind = FS_WIRE_READING;
    message.sender = node->settings.id;
    while (fs_meter_oldest(&node->sensor.meter, &message.as.reading) &&
           fs_uplink_to_gateway(&node->uplink, &message, FS_MQTT_DURABLE) == FS_OK) {
        fs_meter_release_oldest(&node->sensor.meter);
    }
}

static void on_step(fs_node *node, fs_meter_mean mean, int64_t start_ms, uint32_t now_ms) {
    fs_meter *meter = &node->sensor.meter;
    int16_t level = FS_AGENT_MISSING;
    if (mean.mean_uv != FS_METER_MISSING) {
        level = fs_meter_level(meter, mean.mean_uv);
    }
    const uint32_t half_ms = node->settings.step_ms / 2;
    fs_warning_step(node, level, start_ms,
                    now_ms + (half_ms < LONGEST_WAIT_MS ? half_ms : LONGEST_WAIT_MS));
    if (node->clock.is_set && !fs_meter_hold(meter, mean)) {
        node->health.dropped++;
    }
}

/* Without UTC the steps follow the local clock, so a gauge still warns while the gateway is down;
 * but readings that have no date are not kept. */
void fs_node_analog(fs_node *node, uint32_t input_uv, uint32_t at_ms) {
    if (!fs_node_is_gauge(node)) {
        return;
    }
    fs_meter *meter = &node->sensor.meter;
    const bool has_utc = node->clock.is_set;
    const int64_t time_ms = has_utc ? fs_clock_utc(&node->clock, at_ms) : at_ms;
    const uint32_t error_ms = has_utc ? fs_clock_error(&node->clock, at_ms) : 0;
    const int64_t start_ms = meter->start_ms;
    fs_meter_mean mean;
    node->health.samples++;
    fs_warning_stir(node, input_uv);
    if (fs_meter_sample(meter, input_uv, time_ms, error_ms, &mean)) {
        on_step(node, mean, start_ms, at_ms);
    }
}
