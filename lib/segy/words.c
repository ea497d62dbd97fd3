#include "segy/words.h"

#include <float.h>
#include <math.h>
#include <stddef.h>

double stencil_segy_scaled(int32_t word, int32_t scalar) {
    return scalar < 0 ? word / -(double)scalar : word * (double)(scalar ? scalar : 1);
}

static double unscaled(double value, int32_t scalar) { return scalar < 0 ? value * -scalar : value / scalar; }

bool stencil_segy_fit_short(double value, int32_t *word) {
    double whole = round(value);
    if (!(fabs(whole) <= INT16_MAX && fabs(value - whole) <= FLT_EPSILON * fabs(whole) + 1e-9))
        return false;
    *word = (int32_t)whole;
    return true;
}

bool stencil_segy_fit_scaled(double value, int32_t *word, int32_t *scalar) {
    /* 1 comes first, since many readers ignore the scalar. */
    static const int32_t scalars[] = {1, -10, -100, -1000, -10000, 10, 100, 1000, 10000};
    for (size_t i = 0; i < sizeof scalars / sizeof *scalars; i++) {
        *scalar = scalars[i];
        if (stencil_segy_fit_short(unscaled(value, *scalar), word))
            return true;
    }
    return false;
}

int32_t stencil_segy_finest_scalar(double largest) {
    for (int32_t divisor = 10000; divisor > 0; divisor /= 10)
        if (largest * divisor <= INT32_MAX)
            return divisor > 1 ? -divisor : 1;
    return 0;
}

int32_t stencil_segy_word(double value, int32_t scalar) { return (int32_t)round(unscaled(value, scalar)); }

double stencil_segy_rounding(double value, int32_t scalar) {
    return fabs(stencil_segy_scaled(stencil_segy_word(value, scalar), scalar) - value);
}
