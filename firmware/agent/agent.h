/* Predicts the onset of a surge at this node, from its own level and its leaders' news.
 *
 * A step has two halves. fs_agent_sense() takes the reading and gives the news to publish;
 * fs_agent_predict() follows once the leaders' news of the same step has had time to arrive.
 * Call each once a step, at the pace the model was trained for, in a surge too. */
#ifndef FS_AGENT_H
#define FS_AGENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "agent/features.h"
#include "agent/gauge.h"
#include "agent/learner.h"
#include "agent/site.h"
#include "generated/lstm.h"

#define FS_AGENT_PENDING 4
#define FS_AGENT_SAVED_SIZE (4 * (FS_LEARNER_WEIGHTS + 3))

typedef struct {
    uint8_t kind;   /* FS_NEWS_...; with FS_NEWS_NONE there is nothing to publish. */
    uint16_t boot;  /* 0 as made. The publisher sets a mark that differs after each reset. */
    uint16_t step;  /* The sender's count, which orders its news. Nodes need not agree on it. */
    int16_t height; /* Levels past the sender's onset level; higher is worse. */
    fs_precedent precedent; /* With FS_VERDICT_NONE its hidden state need not travel. */
} fs_agent_news;

typedef struct {
    uint16_t probability; /* Of an onset within the horizon, of 65535; 0 in a surge. */
    bool warning;         /* It has just crossed the threshold: once an approach. */
    bool alert;           /* It is at or above the threshold, or the surge is here. */
} fs_agent_outcome;

typedef struct {
    fs_precedent precedent;
    bool notable;        /* It looked dangerous, so followers may learn from it. */
    uint16_t steps_left; /* Until its horizon; 0 in a free place. */
} fs_pending_precedent;

/* The caller owns it, and may read `fallbacks`; the other fields are private. */
typedef struct {
    const fs_lstm_weights *weights;
    fs_lstm_state lstm;
    fs_learner learner;
    fs_agent_site site;
    fs_gauge gauge;
    fs_features features;
    fs_pending_precedent pending[FS_AGENT_PENDING];
    uint16_t step;
    uint16_t steps_to_precedent;
    uint16_t fallbacks; /* How often what was learned has been dropped for the shipped weights. */
    bool armed;
} fs_agent;

/* `weights` must outlive the agent; `site` is copied. With weights that fs_lstm_accepts()
 * refuses, the agent still makes news but predicts nothing. */
void fs_agent_init(fs_agent *agent, const fs_lstm_weights *weights, const fs_agent_site *site);

/* Takes this step's level, or FS_AGENT_MISSING, and learns from the precedents that it settles. */
void fs_agent_sense(fs_agent *agent, int16_t level, fs_agent_news *news);

/* Call at any time. False if it was ignored: a repeat, overtaken, or for no slot. */
bool fs_agent_hear(fs_agent *agent, unsigned slot, const fs_agent_news *news);

fs_agent_outcome fs_agent_predict(fs_agent *agent);

/* True from when enough has been learned until fs_agent_save(). Seldom, while predictions hold. */
bool fs_agent_worth_saving(const fs_agent *agent);

/* What was learned, with a version and a checksum. */
void fs_agent_save(fs_agent *agent, uint8_t block[FS_AGENT_SAVED_SIZE]);

/* False, and no effect, for a block that is damaged, or of another version, model or site. */
bool fs_agent_restore(fs_agent *agent, const uint8_t *block, size_t size);

#endif
