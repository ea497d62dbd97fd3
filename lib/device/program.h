/* The process's compiled programs. */
#ifndef STENCIL_DEVICE_PROGRAM_H
#define STENCIL_DEVICE_PROGRAM_H

#include "device/driver.h"

/* Finds the program with this source, or compiles it. It lives as long as the process. */
stencil_status stencil_program_get(stencil_device *device, const stencil_text *source, stencil_subnormals subnormals,
                                   cl_program *program);

#endif
