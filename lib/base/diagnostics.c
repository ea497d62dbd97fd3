#include "base/diagnostics.h"

#include <pthread.h>

#include "base/error.h"
#include "base/host.h"
#include "base/text.h"

typedef struct {
    stencil_diagnostic_callback callback;
    void *user;
} listener;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static listener current;

void stencil_set_diagnostics(stencil_diagnostic_callback callback, void *user) {
    STENCIL_ENTER();
    pthread_mutex_lock(&lock);
    current = (listener){callback, user};
    pthread_mutex_unlock(&lock);
}

void stencil_diagnose(stencil_diagnostic kind, const char *format, ...) {
    pthread_mutex_lock(&lock);
    listener own = current;
    pthread_mutex_unlock(&lock);
    if (!own.callback)
        return;
    char message[STENCIL_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    stencil_format_list(message, sizeof message, format, arguments);
    va_end(arguments);
    STENCIL_CALL_BACK(own.callback(own.user, kind, message));
}
