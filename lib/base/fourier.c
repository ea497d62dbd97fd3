#include "base/fourier.h"

#include <math.h>

static void reverse_bits(double (*values)[2], int64_t count) {
    for (int64_t n = 0, mirror = 0; n < count; n++) {
        for (int part = 0; part < 2 && n < mirror; part++) {
            double kept = values[n][part];
            values[n][part] = values[mirror][part];
            values[mirror][part] = kept;
        }
        int64_t bit = count / 2;
        for (; mirror & bit; bit /= 2)
            mirror ^= bit;
        mirror |= bit;
    }
}

void stencil_fourier_transform(double (*values)[2], int64_t count) {
    reverse_bits(values, count);
    for (int64_t half = 1; half < count; half *= 2)
        for (int64_t k = 0; k < half; k++) {
            double angle = -M_PI * (double)k / (double)half;
            double turn[] = {cos(angle), sin(angle)};
            for (int64_t n = k; n < count; n += 2 * half) {
                double *even = values[n];
                double *odd = values[n + half];
                double turned[] = {turn[0] * odd[0] - turn[1] * odd[1], turn[0] * odd[1] + turn[1] * odd[0]};
                for (int part = 0; part < 2; part++) {
                    odd[part] = even[part] - turned[part];
                    even[part] += turned[part];
                }
            }
        }
}
