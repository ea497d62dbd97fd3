#include "segy/words.h"

#include <float.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

int stencil_segy_width(int64_t format) {
    static const int widths[STENCIL_SEGY_LAST_FORMAT + 1] = {0, 4, 4, 2, 0, 4, 8, 3, 1, 8, 4, 2, 8, 0, 0, 3, 1};
    return format >= 0 && format <= STENCIL_SEGY_LAST_FORMAT ? widths[format] : 0;
}

/* segyio 1.8 gives the word at 61 two bytes, and leaves those from 233 unswapped. */
int stencil_segy_standard_format(int64_t byte) {
    static const int wide[][2] = {{1, 29},    {37, 69},   {73, 89},   {181, 201},
                                  {205, 209}, {219, 223}, {225, 229}, {233, 241}};
    for (size_t i = 0; i < sizeof wide / sizeof *wide; i++)
        if (byte >= wide[i][0] && byte < wide[i][1])
            return (byte - wide[i][0]) % 4 ? 0 : STENCIL_SEGY_I32;
    if (byte < 1 || byte > 240 || byte % 2 == 0)
        return 0;
    return byte == 115 || byte == 117 ? STENCIL_SEGY_U16 : STENCIL_SEGY_I16;
}

uint64_t stencil_segy_bits(const void *bytes, int width, bool little) {
    uint64_t value = 0;
    for (int i = 0; i < width; i++)
        value = value << 8 | ((const unsigned char *)bytes)[little ? width - 1 - i : i];
    return value;
}

static double as_double(uint64_t bits) {
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* segyio 1.8 misreads IBM floats that are not normalised, such as a zero with an exponent. */
static double ibm_value(uint64_t bits) {
    return as_double(bits >> 31 << 63 | (4 * (bits >> 24 & 0x7f) + 1023 - 256 - 24) << 52) * (double)(bits & 0xffffff);
}

double stencil_segy_number(const void *bytes, int format, bool little) {
    int width = stencil_segy_width(format);
    uint64_t bits = stencil_segy_bits(bytes, width, little), sign = width ? UINT64_C(1) << (8 * width - 1) : 0;
    float single = 0;
    switch (format) {
    case STENCIL_SEGY_IBM: return ibm_value(bits);
    case STENCIL_SEGY_F32: memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single); return single;
    case STENCIL_SEGY_F64: return as_double(bits);
    default: return format >= STENCIL_SEGY_U32 ? (double)bits : (double)(int64_t)((bits ^ sign) - sign);
    }
}

/* The commonest format of all gets a loop in which its width and order are constants. */
void stencil_segy_numbers(const void *bytes, int64_t count, int format, bool little, double *values) {
    const char *stored = bytes;
    if (format == STENCIL_SEGY_IBM && !little)
        for (int64_t i = 0; i < count; i++)
            values[i] = ibm_value(stencil_segy_bits(stored + 4 * i, 4, false));
    else
        for (int64_t i = 0; i < count; i++)
            values[i] = stencil_segy_number(stored + i * stencil_segy_width(format), format, little);
}

int32_t stencil_segy_whole(double value) { return (int32_t)fmin(fmax(round(value), INT32_MIN), INT32_MAX); }

double stencil_segy_scaled(double word, int32_t scalar) {
    return scalar < 0 ? word / -(double)scalar : word * (double)(scalar ? scalar : 1);
}

static double unscaled(double value, int32_t scalar) {
    return scalar < 0 ? value * -scalar : value / (scalar ? scalar : 1);
}

bool stencil_segy_fit(double value, int32_t most, int32_t *word) {
    double whole = round(value);
    if (!(fabs(whole) <= most && fabs(value - whole) <= FLT_EPSILON * fabs(whole) + 1e-9))
        return false;
    *word = (int32_t)whole;
    return true;
}

bool stencil_segy_fit_scaled(double value, int32_t *word, int32_t *scalar) {
    /* 1 comes first, since many readers ignore the scalar. */
    static const int32_t scalars[] = {1, -10, -100, -1000, -10000, 10, 100, 1000, 10000};
    for (size_t i = 0; i < sizeof scalars / sizeof *scalars; i++) {
        *scalar = scalars[i];
        if (stencil_segy_fit(unscaled(value, *scalar), INT16_MAX, word))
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

int32_t stencil_segy_word(double value, int32_t scalar) { return stencil_segy_whole(unscaled(value, scalar)); }

double stencil_segy_rounding(double value, int32_t scalar) {
    return fabs(stencil_segy_scaled(stencil_segy_word(value, scalar), scalar) - value);
}
