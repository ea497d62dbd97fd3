#include "base/error.h"

#include "base/printing.h"

void stencil_error_set(const char *format, ...) {
    char message[STENCIL_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    stencil_format_list(message, sizeof message, format, arguments);
    va_end(arguments);
    stencil_set_last_error(message);
}
