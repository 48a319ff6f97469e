/* The output layer, fine-tuned on the node by gradient descent on each precedent. */
#ifndef FS_LEARNER_H
#define FS_LEARNER_H

#include <stdbool.h>
#include <stdint.h>

#include "generated/lstm.h"

#define FS_LEARNER_WEIGHTS (FS_LSTM_HIDDEN + 1)

enum {
    FS_VERDICT_NONE,
    FS_VERDICT_CALM,
    FS_VERDICT_ONSET
};

/* A moment as the LSTM saw it, and whether an onset followed within the horizon. */
typedef struct {
    uint8_t verdict;               /* FS_VERDICT_... */
    int8_t hidden[FS_LSTM_HIDDEN]; /* Q7 */
} fs_precedent;

typedef struct {
    int32_t changes[FS_LEARNER_WEIGHTS]; /* Q24: to the shipped weights, then to the bias. */
    int32_t regret;  /* Q20: recent squared error, less that of the shipped weights. */
    int32_t unsaved; /* Q16: the errors learned from since the last save. */
} fs_learner;

/* Back to the shipped weights. */
void fs_learner_init(fs_learner *learner);

/* From the hidden state in Q13 to a probability, of 65535. */
uint16_t fs_learner_predict(const fs_learner *learner, const fs_lstm_weights *shipped,
                            const int16_t hidden[FS_LSTM_HIDDEN]);

/* True if the tuned weights have proved worse than the shipped ones, and were dropped. */
bool fs_learner_learn(fs_learner *learner, const fs_lstm_weights *shipped,
                      const fs_precedent *precedent);

/* Enough has changed to be worth wearing the flash. */
bool fs_learner_worth_saving(const fs_learner *learner);

#endif
