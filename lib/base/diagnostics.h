/* Reports for the caller's callback. */
#ifndef STENCIL_BASE_DIAGNOSTICS_H
#define STENCIL_BASE_DIAGNOSTICS_H

#include <stencil/stencil.h>

void stencil_diagnose(stencil_diagnostic kind, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
