/* The process's compiled programs. */
#ifndef STENCIL_DEVICE_PROGRAM_H
#define STENCIL_DEVICE_PROGRAM_H

#include "device/driver.h"

/* Finds the program with this source, or compiles it. It lives as long as the context's scope. */
stencil_status stencil_program_get(stencil_context *context, const stencil_text *source, unsigned flags,
                                   cl_program *program);

void stencil_programs_release(stencil_scope *scope);

#endif
