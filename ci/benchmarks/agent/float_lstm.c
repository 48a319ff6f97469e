/* The agent's network in float32, written for speed: what the integer kernel has to beat.
 * The benchmark defines INPUTS, HIDDEN, STEPS and NETWORK, an initializer. */
#include <stdint.h>

#include "bench.h"
#include "network.h"

enum {
    GATES = 4,
    COLUMNS = INPUTS + HIDDEN
};

typedef struct {
    float weights[HIDDEN][COLUMNS][GATES];
    float bias[HIDDEN][GATES];
    float head[HIDDEN];
    float head_bias;
    float inputs[STEPS][INPUTS];
} network;

/* Lambert's continued fraction, good to 1e-4. Inlined, it starves the sums of registers. */
__attribute__((noinline)) static float hyperbolic_tangent(float x) {
    if (x > 4.97F || x < -4.97F) {
        return x > 0 ? 1.0F : -1.0F;
    }
    const float square = x * x;
    return x * (135135 + square * (17325 + square * (378 + square))) /
           (135135 + square * (62370 + square * (3150 + square * 28)));
}

static float sigmoid(float x) {
    return 0.5F + 0.5F * hyperbolic_tangent(0.5F * x);
}

float float_step(const network *net, const float *inputs, float *hidden, float *cell);

__attribute__((noinline)) float float_step(const network *net, const float *inputs, float *hidden,
                                           float *cell) {
    float columns[COLUMNS];
    for (int column = 0; column < COLUMNS; column++) {
        columns[column] = column < INPUTS ? inputs[column] : hidden[column - INPUTS];
    }
    float logit = net->head_bias;
#pragma clang loop unroll(disable)
    for (int unit = 0; unit < HIDDEN; unit++) {
        /* Or the compiler hoists every column out of the loop, and spills them. */
        __asm__ volatile("" : : "r"(columns) : "memory");
        const float *bias = net->bias[unit];
        float sums[GATES] = {bias[0], bias[1], bias[2], bias[3]};
#pragma clang loop unroll(full)
        for (int column = 0; column < COLUMNS; column++) {
            for (int gate = 0; gate < GATES; gate++) {
                const float weight = net->weights[unit][column][gate];
                sums[gate] = __builtin_fmaf(weight, columns[column], sums[gate]);
            }
        }
        cell[unit] = sigmoid(sums[1]) * cell[unit] + sigmoid(sums[0]) * hyperbolic_tangent(sums[3]);
        hidden[unit] = sigmoid(sums[2]) * hyperbolic_tangent(cell[unit]);
        logit += net->head[unit] * hidden[unit];
    }
    return sigmoid(logit);
}

const network trained = NETWORK;

void fs_bench(uint8_t *output) {
#ifdef __ARM_FP
    *(volatile uint32_t *)0xE000ED88 = 0xF << 20; /* CPACR: turn the FPU on. */
#endif
    static float hidden[HIDDEN];
    static float cell[HIDDEN];
    fs_bench_start();
    for (int step = 0; step < STEPS; step++) {
        ((float *)(void *)output)[step] = float_step(&trained, trained.inputs[step], hidden, cell);
    }
    fs_bench_stop();
}
