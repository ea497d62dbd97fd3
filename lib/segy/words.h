/* Numbers as the words of SEG-Y's headers hold them. */
#ifndef STENCIL_SEGY_WORDS_H
#define STENCIL_SEGY_WORDS_H

#include <stdbool.h>
#include <stdint.h>

/* Codes of the measurement system. */
enum { STENCIL_SEGY_METRES = 1, STENCIL_SEGY_FEET = 2 };

/* Notes in our textual header, for what no word says. */
#define STENCIL_SEGY_THREE_AXES "LIBSTENCIL AXES: X, Y, DEPTH"
#define STENCIL_SEGY_POSITIONS "LIBSTENCIL POSITIONS: BYTES 73-88, SOURCE DEPTH 49, RECEIVER ELEVATION 41"
#define STENCIL_SEGY_THOUSANDTHS "LIBSTENCIL DEPTH INTERVAL: THOUSANDTHS OF THE UNIT OF LENGTH"
#define STENCIL_SEGY_WHOLE_UNITS "LIBSTENCIL DEPTH INTERVAL: WHOLE UNITS OF LENGTH"
#define STENCIL_SEGY_TRACE_COUNT "LIBSTENCIL TRACES: "

/* Words of revision 2's binary header, which segyio 1.8 does not know. */
enum {
    STENCIL_SEGY_LONG_SAMPLES = 3269,
    STENCIL_SEGY_LONG_INTERVAL = 3273,
    STENCIL_SEGY_ORDER_MARK = 3297,
    STENCIL_SEGY_EXTRA_HEADERS = 3507,
    STENCIL_SEGY_LONG_TRACES = 3513,
    STENCIL_SEGY_FIRST_TRACE = 3521,
    STENCIL_SEGY_TRAILERS = 3529
};

/* segyio counts the bytes of a trace in an int. */
enum { STENCIL_SEGY_MOST_SAMPLES = INT32_MAX / 16 };

/* Codes of formats. */
enum {
    STENCIL_SEGY_IBM = 1,
    STENCIL_SEGY_I32 = 2,
    STENCIL_SEGY_I16 = 3,
    STENCIL_SEGY_F32 = 5,
    STENCIL_SEGY_F64 = 6,
    STENCIL_SEGY_I8 = 8,
    STENCIL_SEGY_I64 = 9,
    STENCIL_SEGY_U32 = 10,
    STENCIL_SEGY_U16 = 11,
    STENCIL_SEGY_LAST_FORMAT = 16
};

/* The bytes of a number in `format`, or 0 if we do not read it. */
int stencil_segy_width(int64_t format);

/* The format of the standard's word that starts at `byte` of a trace header, or 0 if none does. */
int stencil_segy_standard_format(int64_t byte);

uint64_t stencil_segy_bits(const void *bytes, int width, bool little);
double stencil_segy_number(const void *bytes, int format, bool little);
void stencil_segy_numbers(const void *bytes, int64_t count, int format, bool little, double *values);

/* The nearest value of a word of four bytes. */
int32_t stencil_segy_whole(double value);

/* A positive scalar multiplies, a negative one divides, and zero stands for 1. */
double stencil_segy_scaled(double word, int32_t scalar);

/* Whether `value` is whole, to within float32's rounding, and no larger in size than `most`. */
bool stencil_segy_fit(double value, int32_t most, int32_t *word);

/* The same for two bytes, with any scalar that the standard allows. */
bool stencil_segy_fit_scaled(double value, int32_t *word, int32_t *scalar);

/* The finest scalar with which words of four bytes reach `largest`, or 0 if none does. */
int32_t stencil_segy_finest_scalar(double largest);

/* The nearest word to a value within the scalar's reach. */
int32_t stencil_segy_word(double value, int32_t scalar);

/* How far that word lies from the value. */
double stencil_segy_rounding(double value, int32_t scalar);

#endif
