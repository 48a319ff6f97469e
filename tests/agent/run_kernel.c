/* Streams inputs through a generated kernel, from its reset state. */
#include <stddef.h>
#include <string.h>

#include "lstm.h"

bool run_kernel(size_t steps, const int16_t (*inputs)[FS_LSTM_INPUTS], int16_t *outputs) {
    fs_lstm_state state;
    memset(&state, 0x55, sizeof state);
    fs_lstm_reset(&state);
    for (size_t step = 0; step < steps; step++) {
#ifdef FS_LSTM_OUTPUTS
        fs_lstm_step(&state, &fs_lstm_trained, inputs[step], outputs);
        outputs += FS_LSTM_OUTPUTS;
#else
        outputs[FS_LSTM_HIDDEN] = (int16_t)fs_lstm_step(&state, &fs_lstm_trained, inputs[step]);
        memcpy(outputs, state.hidden, sizeof state.hidden);
        outputs += FS_LSTM_HIDDEN + 1;
#endif
    }
    return fs_lstm_accepts(&fs_lstm_trained);
}
