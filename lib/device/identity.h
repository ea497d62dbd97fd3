/* Which piece of hardware a context is on. */
#ifndef STENCIL_DEVICE_IDENTITY_H
#define STENCIL_DEVICE_IDENTITY_H

#include "device/device.h"

/* A hash that is the same for all contexts that draw on one memory, in whichever process they are. */
uint64_t stencil_context_memory_identity(const stencil_context *context);

#endif
