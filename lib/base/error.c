#include "base/error.h"

#include "base/text.h"

static _Thread_local char message[4096];

void stencil_error_set(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    stencil_format_list(message, sizeof message, format, arguments);
    va_end(arguments);
}

const char *stencil_last_error(void) { return message; }

const char *stencil_version(void) { return STENCIL_VERSION; }
