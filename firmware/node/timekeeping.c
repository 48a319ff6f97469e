#include "node/timekeeping.h"

#include "base/timing.h"
#include "node/sensing.h"

/* The age at which each source's time starts: it overrules only a time older than that. A pulse
 * starts at 0, and a sentence with no pulse may have been held up. */
#define GATEWAY_AGE_MS 10000U
#define COARSE_AGE_MS 3600000U
#define PEER_DRAWS 4U

static uint16_t clipped(uint32_t value) {
    return value > UINT16_MAX ? UINT16_MAX : (uint16_t)value;
}

void fs_timekeeping_init(fs_node *node) {
    node->timekeeping.peer_choice = node->settings.id.word[1];
    if (!fs_node_is_gauge(node)) {
        fs_cadence_init(&node->timekeeping.cadence, node->settings.sample_rate_hz);
    }
}

void fs_timekeeping_connected(fs_node *node, uint32_t now_ms) {
    fs_asking_start(&node->timekeeping.asking, now_ms);
}

static void on_fix(fs_node *node, fs_fix_result result, fs_time_source source, uint32_t now_ms) {
    fs_timekeeping *own = &node->timekeeping;
    if (result == FS_FIX_IGNORED) {
        return;
    }
    if (own->source == FS_TIME_FROM_NOWHERE) {
        if (fs_node_is_gauge(node)) {
            fs_meter_restart(&node->sensor.meter);
        }
    } else if (result == FS_FIX_STEPPED) {
        fs_asking_start(&own->asking, now_ms); /* the drift must be measured again */
    }
    own->source = (uint8_t)source;
}

/* A node with no time keeps quiet, which halves the traffic of a fleet that has none. */
static void answer_peer(fs_node *node, fs_message *message, uint32_t now_ms) {
    const fs_clock *clock = &node->clock;
    if (!clock->is_set) {
        return;
    }
    const fs_id asker = message->sender;
    const uint32_t asked_ms = message->as.time_request.local_ms;
    message->kind = FS_WIRE_PEER_TIME;
    message->as.peer_time = (fs_wire_peer_time){
        .local_ms = asked_ms,
        .time_ms = fs_clock_utc(clock, now_ms),
        .error_ms = fs_clock_error(clock, now_ms) + 1, /* the counter turned up to 1 ms ago */
        .age_ms = fs_clock_age(clock, now_ms),
    };
    (void)fs_overlay_send(&node->overlay, &asker, message);
}

void fs_timekeeping_receive(fs_node *node, fs_message *message, uint32_t now_ms) {
    if (message->kind == FS_WIRE_TIME_REQUEST) {
        answer_peer(node, message, now_ms);
    } else if (message->kind == FS_WIRE_TIME_REPLY) {
        const fs_wire_time_reply *reply = &message->as.time_reply;
        const fs_fix told = {reply->time_ms, reply->local_ms, 0};
        const fs_fix_result result =
            fs_clock_take_answer(&node->clock, told, GATEWAY_AGE_MS, now_ms);
        if (node->clock.is_set) {
            fs_asking_answered(&node->timekeeping.asking);
        }
        on_fix(node, result, FS_TIME_FROM_GATEWAY, now_ms);
    } else if (message->kind == FS_WIRE_PEER_TIME) {
        const fs_wire_peer_time *reply = &message->as.peer_time;
        const fs_fix told = {reply->time_ms, reply->local_ms, reply->error_ms};
        const fs_fix_result result =
            fs_clock_take_answer(&node->clock, told, reply->age_ms, now_ms);
        node->timekeeping.peer_helped = result != FS_FIX_IGNORED;
        on_fix(node, result, FS_TIME_FROM_PEER, now_ms);
    }
}

/* The first hop towards a random key is usually far round the ring, so good time spreads from a
 * single receiver in a logarithmic number of rounds. NULL if we know nobody. */
static const fs_id *choose_peer(fs_node *node) {
    fs_timekeeping *own = &node->timekeeping;
    const fs_id *peer = NULL;
    for (unsigned draw = 0; peer == NULL && draw < PEER_DRAWS; draw++) {
        if (!own->peer_helped) {
            (void)fs_random(&own->peer_choice);
        }
        own->peer_helped = false;
        uint32_t state = own->peer_choice;
        const fs_id key = {{fs_random(&state)}};
        peer = fs_routes_next_hop(&node->overlay.routes, &key, NULL);
    }
    return peer;
}

static void ask(fs_node *node, fs_ask whom, uint32_t now_ms) {
    fs_message message = {.kind = FS_WIRE_TIME_REQUEST, .as.time_request = {now_ms}};
    if (whom == FS_ASK_GATEWAY) {
        fs_sensing_report(node, &message, FS_MQTT_BEST_EFFORT);
        return;
    }
    const fs_id *peer = choose_peer(node);
    if (peer != NULL) {
        (void)fs_overlay_send(&node->overlay, peer, &message);
    }
}

void fs_timekeeping_tick(fs_node *node, uint32_t now_ms) {
    fs_clock_tick(&node->clock, now_ms);
    /* A request that waits behind other packets would make the round trip longer. */
    if (!node->uplink.mqtt.online || fs_outbox_room(&node->uplink.mqtt.fleeting) < FS_OUTBOX_SIZE) {
        return;
    }
    const fs_ask whom = fs_asking_next(&node->timekeeping.asking, &node->clock, now_ms);
    if (whom != FS_ASK_NOBODY) {
        ask(node, whom, now_ms);
    }
}

void fs_node_pps(fs_node *node, uint32_t local_ms) {
    fs_gnss_pulse(&node->timekeeping.gnss, local_ms);
}

void fs_timekeeping_sentence(fs_node *node, int64_t utc_ms, uint32_t now_ms) {
    fs_fix fix;
    const fs_gnss_quality quality = fs_gnss_sentence(&node->timekeeping.gnss, utc_ms, now_ms, &fix);
    if (quality == FS_GNSS_NOTHING) {
        return;
    }
    const uint32_t age_ms = quality == FS_GNSS_PULSE ? 0 : COARSE_AGE_MS;
    on_fix(node, fs_clock_take(&node->clock, fix, age_ms), FS_TIME_FROM_GNSS, now_ms);
    if (quality == FS_GNSS_PULSE) {
        fs_asking_postpone(&node->timekeeping.asking, now_ms);
    }
}

void fs_timekeeping_sample(fs_node *node, uint32_t at_ms) {
    fs_cadence *cadence = &node->timekeeping.cadence;
    if (fs_cadence_sample(cadence, &node->clock, at_ms)) {
        fs_detector_retune(&node->sensor.detector, cadence->rate_mhz);
    }
}

uint16_t fs_timekeeping_pick_error(const fs_node *node, uint32_t at_ms) {
    return clipped(fs_clock_error(&node->clock, at_ms) +
                   fs_cadence_period_ms(&node->timekeeping.cadence));
}

void fs_timekeeping_describe(const fs_node *node, fs_wire_health *health, uint32_t now_ms) {
    const fs_clock *clock = &node->clock;
    health->time_source = node->timekeeping.source;
    health->clock_error_ms = clock->is_set ? clipped(fs_clock_error(clock, now_ms)) : UINT16_MAX;
    health->drift_ppb = fs_clock_drift_ppb(clock);
    health->sample_rate_mhz = node->timekeeping.cadence.rate_mhz;
}
