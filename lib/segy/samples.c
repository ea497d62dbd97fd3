#include "segy/samples.h"

#include <float.h>
#include <math.h>

#include "base/error.h"
#include "base/integers.h"
#include "segy/words.h"

enum { REACH = 12 }; /* Of the interpolating sinc, each way. */

static bool read_with_segyio(stencil_segy_input *input, int64_t offset, int bytes) {
    if (segy_set_format(input->file, input->format | (input->little ? SEGY_LSB : SEGY_MSB)) ||
        !stencil_segy_read_at(input->file, offset, bytes, input->stored))
        return false;
    segy_to_native(input->format, input->samples, input->stored);
    for (int64_t i = 0; i < input->samples; i++)
        switch (input->format) {
        case STENCIL_SEGY_F32: input->values[i] = ((float *)input->stored)[i]; break;
        case STENCIL_SEGY_I32: input->values[i] = ((int32_t *)input->stored)[i]; break;
        case STENCIL_SEGY_I16: input->values[i] = ((int16_t *)input->stored)[i]; break;
        default: input->values[i] = ((int8_t *)input->stored)[i];
        }
    return true;
}

static bool read_values(stencil_segy_input *input, int trace) {
    int format = input->format, width = stencil_segy_width(format);
    int64_t offset = stencil_segy_input_offset(input, trace) + input->header_bytes;
    if (format == STENCIL_SEGY_F32 || format == STENCIL_SEGY_I32 || format == STENCIL_SEGY_I16 ||
        format == STENCIL_SEGY_I8)
        return read_with_segyio(input, offset, input->samples * width);
    if (!stencil_segy_input_bytes(input, offset, input->samples * width, input->stored))
        return false;
    stencil_segy_numbers(input->stored, input->samples, format, input->little, input->values);
    return true;
}

/* The standard has no negative powers. Those are stray values, as is one that no float32 would survive. */
static void weigh(stencil_segy_input *input) {
    double power = stencil_segy_input_word(input, SEGY_TR_WEIGHTING_FAC);
    if (power <= 0 || power >= FLT_MAX_EXP || stencil_segy_input_is_noise(input))
        return;
    double factor = exp2(-power);
    for (int i = 0; i < input->samples; i++)
        input->values[i] *= factor;
}

static stencil_status check_finite(const stencil_segy_input *input, int trace, const double *values, int64_t first,
                                   int64_t count, stencil_dtype dtype) {
    double limit = dtype == STENCIL_F64 ? DBL_MAX : FLT_MAX;
    for (int64_t i = 0; i < count; i++)
        if (!(fabs(values[i]) <= limit))
            return stencil_fail(STENCIL_INVALID, "sample %d of trace %d in %s is %g: it must be finite in %s",
                                (int)(first + i), trace, input->path, values[i], stencil_dtype_name(dtype));
    return STENCIL_OK;
}

/* A sinc under Blackman's window, for the value `part` of a sample past tap REACH - 1. */
static void make_taps(double part, double taps[2 * REACH]) {
    for (int k = 0; k < 2 * REACH; k++) {
        double x = M_PI * (k - (REACH - 1) - part);
        double window = 0.42 + 0.5 * cos(x / REACH) + 0.08 * cos(2 * x / REACH);
        taps[k] = part == 0 ? k == REACH - 1 : window * sin(x) / x;
    }
}

static stencil_status store_delayed(const stencil_segy_input *input, int trace, double delay, const stencil_view *view,
                                    const int64_t row[3]) {
    double taps[2 * REACH], piece[STENCIL_PIECE], most = input->samples + 2 * REACH;
    delay = fmax(fmin(fabs(delay - round(delay)) < 1e-9 ? round(delay) : delay, most), -most);
    make_taps(ceil(delay) - delay, taps);
    for (int64_t at[3] = {row[0], row[1], 0}; at[2] < input->samples; at[2] += STENCIL_PIECE) {
        int64_t count = stencil_min(STENCIL_PIECE, input->samples - at[2]);
        for (int64_t i = 0; i < count; i++) {
            int64_t first = at[2] + i - (int64_t)ceil(delay) - (REACH - 1);
            piece[i] = 0;
            for (int64_t k = stencil_max(0, -first); k < stencil_min(2 * (int64_t)REACH, input->samples - first); k++)
                piece[i] += taps[k] * input->values[first + k];
        }
        STENCIL_TRY(check_finite(input, trace, piece, at[2], count, view->dtype));
        stencil_view_store(view, at, count, piece);
    }
    return STENCIL_OK;
}

stencil_status stencil_segy_samples_read(stencil_segy_input *input, int trace, double delay, const stencil_view *view,
                                         const int64_t at[3]) {
    STENCIL_TRY(input->weighted ? stencil_segy_input_seek(input, trace) : STENCIL_OK);
    if (!read_values(input, trace))
        return stencil_segy_input_lost(input, trace);
    if (input->weighted)
        weigh(input);
    STENCIL_TRY(check_finite(input, trace, input->values, 0, input->samples, view->dtype));
    if (delay != 0)
        return store_delayed(input, trace, delay, view, at);
    stencil_view_store(view, at, input->samples, input->values);
    return STENCIL_OK;
}
