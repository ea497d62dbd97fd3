/* A number that changes with the step. */
#ifndef STENCIL_MODEL_SERIES_H
#define STENCIL_MODEL_SERIES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double *values; /* One for each step from `first_step`, and zero after them. NULL when it is always 1. */
    int64_t count;  /* -1 when the first value holds for ever. */
    double slope;   /* Not zero: it is `start` at `first_step` instead, and gains this in each step. */
    int64_t first_step;
    double start;
    bool holds;   /* Whether the last value stands after them. */
    double phase; /* Implicit steps leave it between samples, by up to half of one either way. */
} stencil_series;

/* More such numbers, which are worked out as the steps come. */
typedef struct {
    int count;
    void (*fill)(const void *context, int64_t step, double *values);
    const void *context;
} stencil_columns;

static inline double stencil_series_at(const stencil_series *series, int64_t step) {
    if (series->slope != 0)
        return series->start + series->slope * (double)(step - series->first_step);
    if (!series->values || series->count < 0)
        return series->values ? series->values[0] : 1;
    if (step - series->first_step < series->count)
        return series->values[step - series->first_step];
    return series->holds && series->count ? series->values[series->count - 1] : 0;
}

#endif
