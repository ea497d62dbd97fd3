/* Recognises Seismic Unix's files: traces of IEEE floats in the writer's byte order, with nothing before them. */
#include <math.h>
#include <string.h>

#include "base/integers.h"
#include "segy/layout.h"
#include "segy/words.h"

enum { HEADER = SEGY_TRACE_HEADER_SIZE, PROBED = 1024, D1 = 181 };

static int64_t samples_of(const char *header, bool little) {
    return (int64_t)stencil_segy_bits(header + SEGY_TR_SAMPLE_COUNT - 1, 2, little);
}

/* A point if the second trace has the first one's count of samples, and a point if whole traces fill the file. */
static int evidence(const stencil_segy_input *input, const char *first, bool little) {
    char second[HEADER];
    int64_t samples = samples_of(first, little), each = HEADER + 4 * samples;
    if (!samples || each == input->end)
        return samples ? 2 : 0;
    if (!stencil_segy_input_bytes(input, each, HEADER, second) || samples_of(second, little) != samples)
        return 0;
    return 1 + (input->end % each == 0);
}

/* In the wrong order, counters are huge and floats have wild exponents. That settles counts such as 257. */
static double disorder(const char *trace, int64_t bytes, bool little) {
    double sum = 0;
    for (int at = 0; at < SEGY_TR_TRACE_ID - 1; at += 4)
        sum += log2(1 + fabs(stencil_segy_number(trace + at, STENCIL_SEGY_I32, little)));
    for (int64_t at = HEADER; at + 4 <= bytes; at += 4) {
        double value = fabs(stencil_segy_number(trace + at, STENCIL_SEGY_F32, little));
        sum += value == 0 ? 0 : fmin(fabs(log2(value)), 128);
    }
    return sum;
}

/* Converted files keep SEG-Y's integers in these words, which as floats are no likely steps. */
static void read_axes(stencil_segy_input *input, const char *header) {
    for (int64_t axis = 0; axis < 2; axis++) {
        double step = stencil_segy_number(header + D1 - 1 + 8 * axis, STENCIL_SEGY_F32, input->little);
        double first = stencil_segy_number(header + D1 + 3 + 8 * axis, STENCIL_SEGY_F32, input->little);
        if (step > 1e-6 && step < 1e6 && fabs(first) < 1e18) {
            input->steps[axis] = step;
            input->firsts[axis] = first;
        } else if (axis == 0 && step == 0 && fabs(first) > 1e-6 && fabs(first) < 1e6) {
            input->firsts[axis] = first; /* The interval's word gives the step. */
        }
    }
}

bool stencil_segy_layout_is_unix(stencil_segy_input *input) {
    char first[HEADER + 4 * PROBED];
    int64_t bytes = stencil_min(input->end, sizeof first);
    /* A textual header has no zeros among its characters. */
    if (bytes < HEADER || !stencil_segy_input_bytes(input, 0, (int)bytes, first) ||
        !memchr(first, 0, SEGY_TR_SAMPLE_COUNT))
        return false;
    int big = evidence(input, first, false), little = evidence(input, first, true);
    if (!big && !little)
        return false;
    bytes = stencil_min(bytes, HEADER + 4 * stencil_min(samples_of(first, false), samples_of(first, true)));
    input->little = big == little ? disorder(first, bytes, true) <= disorder(first, bytes, false) : little > big;
    input->seismic_unix = true;
    input->format = STENCIL_SEGY_F32;
    input->samples = (int)samples_of(first, input->little);
    read_axes(input, first);
    return true;
}
