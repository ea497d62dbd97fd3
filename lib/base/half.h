/* IEEE 754 binary16 on the host, for which C11 has no type. */
#ifndef STENCIL_BASE_HALF_H
#define STENCIL_BASE_HALF_H

#include <math.h>
#include <stdint.h>
#include <string.h>

static inline double stencil_half_value(uint16_t half) {
    uint64_t magnitude = half & 0x7fff;
    uint64_t bits = (magnitude << 42) + ((uint64_t)(magnitude < 0x7c00 ? 1023 - 15 : 2047 - 31) << 52);
    double value = (double)magnitude * 0x1p-24;
    if (magnitude >= 0x400)
        memcpy(&value, &bits, sizeof value);
    return half >> 15 ? -value : value;
}

/* Rounds to the nearest, and ties to even, whatever the host's rounding mode. */
static inline uint16_t stencil_half_bits(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    unsigned sign = bits >> 48 & 0x8000;
    int exponent = (int)(bits >> 52 & 0x7ff) - 1023;
    if (exponent > 15 || exponent < -25)
        return (uint16_t)(sign | (isnan(value) ? 0x7e00 : exponent > 15 ? 0x7c00 : 0));
    uint64_t significand = (bits & ((UINT64_C(1) << 52) - 1)) | UINT64_C(1) << 52;
    int dropped = exponent < -14 ? 28 - exponent : 42;
    uint64_t kept = (significand + (UINT64_C(1) << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
    /* The leading bit of a normal number, and any carry, add to the exponent. */
    return (uint16_t)(sign | (kept + (exponent < -14 ? 0 : (uint64_t)(exponent + 14) << 10)));
}

#endif
