/* Random variates from a SplitMix64 stream. */
#ifndef FS_DES_DRAW_H
#define FS_DES_DRAW_H

#include <math.h>
#include <stdint.h>

/* Never 0 or 1. */
static inline double draw_uniform(uint64_t *stream) {
    uint64_t bits = *stream += 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    return ((double)(int64_t)((bits ^ (bits >> 31)) >> 12) + 0.5) * 0x1p-52;
}

static inline double draw_wait(uint64_t *stream, double rate) {
    return rate > 0 ? -log(draw_uniform(stream)) / rate : HUGE_VAL;
}

static inline double draw_normal(uint64_t *stream) {
    double radius = sqrt(2 * draw_wait(stream, 1));
    return radius * cos(6.283185307179586 * draw_uniform(stream));
}

/* Marsaglia and Tsang (2000); the scale is 1. */
static inline double draw_gamma(uint64_t *stream, double shape) {
    double boost = shape < 1 ? exp(-draw_wait(stream, shape)) : 1;
    double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
    for (;;) {
        double x = draw_normal(stream);
        double root = 1 + x / sqrt(9 * d);
        double v = root * root * root;
        if (v > 0 && -draw_wait(stream, 1) < x * x / 2 + d * (1 - v + log(v))) {
            return boost * d * v;
        }
    }
}

/* The mean is 1. */
static inline double draw_service(uint64_t *stream, double scv) {
    if (scv < 1e-12) {
        return 1;
    }
    return scv == 1 ? draw_wait(stream, 1) : scv * draw_gamma(stream, 1 / scv);
}

#endif
