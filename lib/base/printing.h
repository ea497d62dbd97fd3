/* Formatting, and reading numbers back, that ignores the host program's locale. */
#ifndef STENCIL_BASE_PRINTING_H
#define STENCIL_BASE_PRINTING_H

#include <stdarg.h>
#include <stddef.h>

/* vsnprintf in the C locale. */
int stencil_format_list(char *buffer, size_t bytes, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

/* strtod in the C locale. */
double stencil_number_read(const char *text, char **end);

#endif
