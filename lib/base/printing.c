#include "base/printing.h"

#include <locale.h>
#include <stdio.h>

int stencil_format_list(char *buffer, size_t bytes, const char *format, va_list arguments) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t host = uselocale(plain);
    int length = vsnprintf(buffer, bytes, format, arguments);
    uselocale(host);
    if (plain)
        freelocale(plain);
    return length;
}
