/* Runs generated C on the host, over lanes that each start from reset. */
#include "lstm.h"

#ifdef WITH_SOFTMAX
#include "softmax.h"
#endif

/* The arrays are [lane][step][value]. */
void fs_stream(const int16_t *inputs, int32_t *results, int32_t lanes, int32_t steps) {
    for (int32_t lane = 0; lane < lanes; lane++) {
        fs_lstm_state state;
        fs_lstm_reset(&state);
        for (int32_t step = 0; step < steps; step++) {
            int16_t outputs[FS_LSTM_OUTPUTS];
            fs_lstm_step(&state, &fs_lstm_trained, inputs, outputs);
            inputs += FS_LSTM_INPUTS;
#ifdef WITH_SOFTMAX
            uint16_t values[FS_LSTM_OUTPUTS];
            fs_softmax(outputs, values);
#else
            const int16_t *values = outputs;
#endif
            for (int i = 0; i < FS_LSTM_OUTPUTS; i++) {
                *results++ = values[i];
            }
        }
    }
}
