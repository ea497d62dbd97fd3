/* Reports that are no failures. Include stencil.h, which has the conventions. */
#ifndef STENCIL_DIAGNOSTICS_H
#define STENCIL_DIAGNOSTICS_H

#include <stencil/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum stencil_diagnostic {
    STENCIL_COMPILING = 1, /* The driver is given a program to compile, which can take seconds. */
    STENCIL_DOUBTFUL = 2   /* An input is legal, but is unlikely to give what the caller wants. */
} stencil_diagnostic;

/* `kind` is a stencil_diagnostic, and later versions may add others. The message lasts for the callback. */
typedef void (*stencil_diagnostic_callback)(void *user, int64_t kind, const char *message);

/* Sets the process's one callback, or with NULL none, which is the default. It is called during the call that has
 * something to report, from any of that call's threads, so several may be in it at once. It must not call the library.
 */
STENCIL_API void stencil_set_diagnostics(stencil_diagnostic_callback callback, void *user);

#ifdef __cplusplus
}
#endif

#endif
