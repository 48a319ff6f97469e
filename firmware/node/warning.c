#include "node/warning.h"

#include "base/timing.h"
#include "node/sensing.h"

/* An accelerometer that has stopped gives no steps, and must not leave the pin high. */
#define STALE_AFTER_MS 2000U
/* Nor must a gauge's broken wire, though a short gap should not end an alarm. */
#define STALE_AFTER_STEPS 4U
/* Long enough for five tries at a hop. A follower dates an onset by its arrival. */
#define ONSET_LIFE_MS 4000U

_Static_assert(FS_WIRE_SETTINGS_MAX_LEADERS <= FS_AGENT_LEADERS, "the agent hears every leader");
_Static_assert(FS_WIRE_SETTINGS_MAX_SITE >= FS_AGENT_SITE_WORDS, "settings hold the whole site");
_Static_assert(FS_WIRE_NEWS_MAX_HIDDEN >= FS_LSTM_HIDDEN, "news holds a whole precedent");

void fs_warning_init(fs_node *node) {
    fs_agent_site site;
    for (unsigned i = 0; i < FS_AGENT_SITE_WORDS; i++) {
        site.words[i] = node->settings.site[i];
    }
    fs_agent_init(&node->agent, &fs_lstm_trained, &site);
}

void fs_warning_stir(fs_node *node, uint32_t noise) {
    if (!node->warning.is_marked) {
        uint32_t state = node->warning.boot_mark ^ noise;
        node->warning.boot_mark = fs_random(&state);
    }
}

static void forget_oldest(fs_reports *reports) {
    reports->warning_count--;
    for (unsigned i = 0; i < reports->warning_count; i++) {
        reports->warnings[i] = reports->warnings[i + 1];
    }
}

static void hold(fs_node *node, bool is_onset, int32_t value) {
    fs_reports *reports = &node->reports;
    if (reports->warning_count == FS_NODE_HELD_WARNINGS) {
        forget_oldest(reports);
        node->health.dropped++;
    }
    reports->warnings[reports->warning_count++] =
        (fs_held_warning){node->warning.time_ms, value, is_onset, node->warning.is_dated};
}

/* Offline, the outbox is left to picks and readings. A line can be dead before we know it, so an
 * accelerometer keeps room for picks even online. */
static bool may_send(const fs_node *node) {
    const fs_mqtt *mqtt = &node->uplink.mqtt;
    return node->clock.is_set && mqtt->online &&
           (fs_node_is_gauge(node) || fs_outbox_room(&mqtt->durable) >= FS_ROOM_FOR_PICKS);
}

static bool send_held(fs_node *node, const fs_held_warning *held) {
    const int64_t time_ms =
        held->is_dated ? held->time_ms : fs_clock_utc(&node->clock, (uint32_t)held->time_ms);
    fs_message message;
    message.sender = node->settings.id;
    if (held->is_onset) {
        message.kind = FS_WIRE_ONSET;
        message.as.onset = (fs_wire_onset){time_ms, (int16_t)held->value};
    } else {
        message.kind = FS_WIRE_PREDICTION;
        message.as.prediction = (fs_wire_prediction){time_ms, (uint16_t)held->value};
    }
    return fs_uplink_to_gateway(&node->uplink, &message, FS_MQTT_DURABLE) == FS_OK;
}

static void tell_followers(fs_node *node, const fs_agent_news *news) {
    node->health.news_told++;
    const uint16_t life_ms = news->kind == FS_NEWS_ONSET ? ONSET_LIFE_MS : FS_MULTICAST_UNSURE;
    if (life_ms == FS_MULTICAST_UNSURE &&
        fs_multicast_children(&node->multicast, &node->settings.id) == 0) {
        return;
    }
    node->warning.is_marked = true;
    fs_message message;
    fs_wire_news *told = &message.as.news;
    message.kind = FS_WIRE_NEWS;
    message.sender = node->settings.id;
    told->kind = news->kind;
    told->boot = (uint16_t)node->warning.boot_mark;
    told->step = news->step;
    told->height = news->height;
    told->verdict = news->precedent.verdict;
    told->hidden_count = told->verdict == FS_VERDICT_NONE ? 0 : FS_LSTM_HIDDEN;
    for (unsigned i = 0; i < told->hidden_count; i++) {
        told->hidden[i] = news->precedent.hidden[i];
    }
    if (fs_multicast_publish(&node->multicast, &node->overlay, &node->settings.id, &message,
                             life_ms, node->warning.ticked_ms) != FS_OK) {
        node->health.dropped += news->kind == FS_NEWS_ONSET;
        node->health.shed += news->kind != FS_NEWS_ONSET;
    }
}

static void predict(fs_node *node) {
    const fs_agent_outcome outcome = fs_agent_predict(&node->agent);
    node->warning.owes_prediction = false;
    node->warning.alert = outcome.alert && node->warning.missing_steps < STALE_AFTER_STEPS;
    node->health.probability = outcome.probability;
    if (outcome.warning) {
        hold(node, false, outcome.probability);
    }
}

void fs_warning_step(fs_node *node, int16_t level, int64_t time_ms, uint32_t predict_ms) {
    fs_warning *warning = &node->warning;
    if (warning->owes_prediction) {
        predict(node);
    }
    warning->time_ms = time_ms;
    warning->is_dated = node->clock.is_set;
    warning->predict_ms = predict_ms;
    warning->owes_prediction = true;
    if (level != FS_AGENT_MISSING) {
        warning->missing_steps = 0;
    } else if (warning->missing_steps < STALE_AFTER_STEPS) {
        warning->missing_steps++;
    }
    fs_warning_stir(node, (uint32_t)time_ms);
    fs_warning_stir(node, (uint16_t)level);

    fs_agent_news news;
    fs_agent_sense(&node->agent, level, &news);
    /* Followers need no date to act on news, so it goes out even before the clock is set. */
    if (news.kind != FS_NEWS_NONE) {
        tell_followers(node, &news);
    }
    if (news.kind == FS_NEWS_ONSET) {
        hold(node, true, level);
    }
}

void fs_warning_hear(fs_node *node, const fs_id *sender, const fs_wire_news *heard) {
    fs_agent_news news = {
        .kind = heard->kind, .boot = heard->boot, .step = heard->step, .height = heard->height};
    /* A leader that runs a network of another size has no precedent that we could use. */
    if (heard->hidden_count == FS_LSTM_HIDDEN) {
        news.precedent.verdict = heard->verdict;
        for (unsigned i = 0; i < FS_LSTM_HIDDEN; i++) {
            news.precedent.hidden[i] = heard->hidden[i];
        }
    }
    for (unsigned slot = 0; slot < node->settings.leaders_count; slot++) {
        if (fs_id_equal(&node->settings.leaders[slot], sender) &&
            fs_agent_hear(&node->agent, slot, &news)) {
            node->health.news_heard++;
            node->health.onsets_heard += news.kind == FS_NEWS_ONSET;
        }
    }
}

void fs_warning_tick(fs_node *node, uint32_t now_ms) {
    fs_warning *warning = &node->warning;
    warning->ticked_ms = now_ms;
    if (warning->owes_prediction && fs_due(now_ms, warning->predict_ms)) {
        predict(node);
    }
    if (!fs_node_is_gauge(node) && fs_due(now_ms, warning->predict_ms + STALE_AFTER_MS)) {
        warning->alert = false;
    }
    fs_reports *reports = &node->reports;
    while (reports->warning_count > 0 && may_send(node) && send_held(node, reports->warnings)) {
        forget_oldest(reports);
    }
}

bool fs_node_warns(const fs_node *node) {
    return node->settings.warning_pin != 0 && node->warning.alert;
}

size_t fs_node_offer(fs_node *node, uint8_t *block, size_t capacity) {
    const size_t size = (size_t)FS_AGENT_SAVED_SIZE;
    if (capacity < size || !fs_agent_worth_saving(&node->agent)) {
        return 0;
    }
    fs_agent_save(&node->agent, block);
    node->health.saves++;
    return size;
}

void fs_node_restore(fs_node *node, const uint8_t *block, size_t size) {
    node->health.restored = fs_agent_restore(&node->agent, block, size);
}
