/* What the files of the device layer share. */
#ifndef STENCIL_DEVICE_DRIVER_H
#define STENCIL_DEVICE_DRIVER_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/references.h"
#include "device/device.h"

/* Devices live as long as the process, with their OpenCL context, so that all our contexts share their programs. */
typedef struct {
    cl_device_id id;
    stencil_device_info info;
    stencil_traits traits;
    atomic_uint_fast64_t bytes_in_use;
    atomic_int_fast64_t compilations;
    pthread_mutex_t lock; /* Guards the members below. */
    cl_context context;
    struct stencil_program *programs;
} stencil_device;

struct stencil_context {
    stencil_references references;
    stencil_device *device;
    cl_command_queue queue;
    const char *reason;
};

struct stencil_memory {
    stencil_references references; /* The owner, and each mapping. */
    stencil_context *context;
    cl_mem buffer;
    size_t bytes;
};

stencil_status stencil_device_find(int64_t index, stencil_device **device);

/* Turns an OpenCL code into a status. `action` completes "could not ...". */
stencil_status stencil_driver_check(cl_int code, const char *action);

/* OpenCL hangs in the child of a process that has used it. The first call claims it for this process. */
stencil_status stencil_process_claim(void);
bool stencil_process_forked(void);

/* Drivers install signal handlers for the whole process as they start and compile. These put the host's back. */
typedef struct {
    struct sigaction actions[32];
} stencil_signals;

void stencil_signals_save(stencil_signals *signals);
void stencil_signals_restore(const stencil_signals *signals);

#endif
