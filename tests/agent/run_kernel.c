/* Streams a whole array through the generated kernel. */
#include <stddef.h>
#include <string.h>

#include "lstm.h"

void run_kernel(size_t steps, const int16_t (*inputs)[FS_LSTM_INPUTS], uint16_t *probability,
                int16_t (*hidden)[FS_LSTM_HIDDEN]) {
    fs_lstm_state state;
    memset(&state, 0x5A, sizeof state); /* The reset must not count on zeroed memory. */
    fs_lstm_reset(&state);
    for (size_t step = 0; step < steps; step++) {
        probability[step] = fs_lstm_step(&state, &fs_lstm_trained, inputs[step]);
        memcpy(hidden[step], state.hidden, sizeof state.hidden);
    }
}
