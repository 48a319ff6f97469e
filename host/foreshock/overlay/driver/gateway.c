/* A gateway that only tells the time. It is on the first broker. */
#include "trust/seal.h"
#include "world.h"

#define START_UTC_MS INT64_C(1700000000000)

static void write_inbox(fs_writer *topic, const fs_wire_settings *node) {
    fs_write_text(topic, "foreshock/");
    fs_write_bytes(topic, node->fleet, node->fleet_count);
    fs_write_text(topic, "/inbox/");
    fs_id_write_hex(topic, &node->id, FS_ID_DIGITS);
}

static void answer(fs_sim *sim, uint32_t node, uint32_t local_ms, const fs_stamp *request) {
    const fs_wire_settings *settings = &sim->boards[node].node.settings;
    const uint32_t bridge_ms = sim->network.bridge_ms[sim->network.broker_of[node]];
    const fs_message reply = {.kind = FS_WIRE_TIME_REPLY,
                              .as.time_reply = {local_ms, START_UTC_MS + sim->now_ms + bridge_ms}};
    const fs_seal seal = {.stamp = {.sequence = sim->traffic.to_gateway, .time_ms = sim->now_ms},
                          .echo = *request,
                          .role = FS_SEAL_PROOF};
    uint8_t name[FS_MQTT_MAX_BODY];
    uint8_t frame[FS_MQTT_MAX_BODY];
    fs_writer topic = fs_writer_on(name, sizeof name);
    fs_writer payload = fs_writer_on(frame, sizeof frame);
    write_inbox(&topic, settings);
    payload.size = fs_wire_encode(&reply, frame, sizeof frame);
    fs_seal_close(&payload, &seal, settings->fleet_key, &settings->id);

    fs_sim_packet out;
    fs_sim_write_publish(&out, (fs_span){name, topic.size}, (fs_span){frame, payload.size});
    fs_sim_send(sim, node, FS_SIM_BROKER, (fs_span){out.bytes, out.size}, 2 * bridge_ms);
}

void fs_sim_gateway_receive(fs_sim *sim, uint32_t node, fs_span payload) {
    sim->traffic.to_gateway++;
    fs_seal seal;
    fs_message message;
    const size_t size = sim->has_gateway ? fs_seal_read(&seal, payload.bytes, payload.size) : 0;
    if (size > 0 && fs_wire_decode(&message, payload.bytes, size) == FS_OK &&
        message.kind == FS_WIRE_TIME_REQUEST) {
        answer(sim, node, message.as.time_request.local_ms, &seal.stamp);
    }
}

void fs_sim_set_gateway(fs_sim *sim, bool is_up) {
    sim->has_gateway = is_up;
}
