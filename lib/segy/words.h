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

/* A positive scalar multiplies, a negative one divides, and zero stands for 1. */
double stencil_segy_scaled(int32_t word, int32_t scalar);

/* Whether `value` is whole, to within float32's rounding, and fits a word of two bytes. */
bool stencil_segy_fit_short(double value, int32_t *word);

/* The same, with any scalar that the standard allows. */
bool stencil_segy_fit_scaled(double value, int32_t *word, int32_t *scalar);

/* The finest scalar with which words of four bytes reach `largest`, or 0 if none does. */
int32_t stencil_segy_finest_scalar(double largest);

/* The nearest word to a value within the scalar's reach. */
int32_t stencil_segy_word(double value, int32_t scalar);

/* How far that word lies from the value. */
double stencil_segy_rounding(double value, int32_t scalar);

#endif
