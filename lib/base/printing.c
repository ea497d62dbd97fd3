#include "base/printing.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/os.h"

int stencil_format_list(char *buffer, size_t bytes, const char *format, va_list arguments) {
    stencil_locale host = stencil_os_enter_c_locale();
    int length = vsnprintf(buffer, bytes, format, arguments);
    stencil_os_leave_c_locale(host);
    return length;
}

double stencil_number_read(const char *text, char **end) {
    stencil_locale host = stencil_os_enter_c_locale();
    double value = strtod(text, end);
    stencil_os_leave_c_locale(host);
    return value;
}
