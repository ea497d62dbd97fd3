/* The one message of each thread. Add-on libraries leave this file out, and so share the core's message. */
#include <string.h>

#include "base/error.h"

static _Thread_local char last[STENCIL_MESSAGE_BYTES];

void stencil_set_last_error(const char *message) {
    size_t length = message ? strnlen(message, sizeof last - 1) : 0;
    if (length)
        memmove(last, message, length);
    last[length] = '\0';
}

const char *stencil_last_error(void) { return last; }

const char *stencil_version(void) { return STENCIL_VERSION; }
