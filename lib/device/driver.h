/* What the files of the device layer share. */
#ifndef STENCIL_DEVICE_DRIVER_H
#define STENCIL_DEVICE_DRIVER_H

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/references.h"
#include "device/device.h"

/* An OpenCL context, with the programs that have been built in it for one device. */
typedef struct {
    cl_device_id id;
    pthread_mutex_t lock; /* Guards the members below. */
    cl_context context;
    struct stencil_program *programs;
} stencil_scope;

/* Devices live as long as the process, with their scope, so that all our own contexts share their programs. */
typedef struct {
    stencil_scope scope;
    stencil_device_info info;
    stencil_traits traits;
    int version; /* Of OpenCL: the major number. */
    bool pocl;   /* Whether it is a CPU of PoCL's. */
    atomic_uint_fast64_t bytes_in_use;
    atomic_int_fast64_t compilations;
    _Atomic int verdicts[32];
} stencil_device;

struct stencil_context {
    stencil_siblings siblings;
    stencil_references references;
    stencil_device *device;
    stencil_traits traits; /* The device's, less what the user avoids. */
    stencil_scope *scope;  /* The device's, or `adopted`. */
    stencil_scope adopted;
    cl_command_queue queue;
    cl_command_queue set_up; /* Fills new memory, which so never waits behind a caller's events. */
    const char *reason;
};

struct stencil_memory {
    stencil_references references;
    stencil_context *context;
    cl_mem handle;
    size_t bytes;
    stencil_image image;   /* Zero for a buffer. */
    stencil_memory *array; /* Of a level that is some layers of an image array: the owner of `handle`. */
    int64_t first_layer;
};

/* Counts `bytes` against the device, for a `handle` that the caller then makes. */
stencil_status stencil_memory_reserve(stencil_context *context, size_t bytes, const char *what,
                                      stencil_memory **memory);
stencil_status stencil_image_clear(stencil_memory *memory, cl_command_queue queue);

stencil_status stencil_device_find(int64_t index, stencil_device **device);

/* Turns an OpenCL code into a status. `action` completes "could not ...". */
stencil_status stencil_driver_check(cl_int code, const char *action);

/* Whether a platform is PoCL. If so, it notes where that keeps its cache and linker. */
bool stencil_pocl_notice(const char *platform);
/* Fails with `failure` if PoCL is there and cannot use its cache. */
stencil_status stencil_pocl_check_cache(stencil_status failure);
/* Refuses to go on where PoCL would abort the process as it compiles. */
stencil_status stencil_pocl_check_compiler(void);

/* OpenCL hangs in the child of a process that has used it. The first call claims it for this process. */
stencil_status stencil_process_claim(void);

/* Drivers install signal handlers for the whole process as they start and compile. These put the host's back. */
typedef struct {
    struct sigaction actions[32];
} stencil_signals;

void stencil_signals_save(stencil_signals *signals);
void stencil_signals_restore(const stencil_signals *signals);

#endif
