/* The process's compiled programs, and their kernels. */
#ifndef STENCIL_DEVICE_PROGRAM_H
#define STENCIL_DEVICE_PROGRAM_H

#include "device/driver.h"

struct stencil_program {
    struct stencil_program *next;
    cl_program compiled;
    unsigned flags;
    stencil_phrase options;
    size_t length;
    char source[];
};

struct stencil_kernel {
    stencil_context *context;
    const struct stencil_program *program;
    stencil_phrase name;
    cl_kernel handle;
    size_t largest_group;
    cl_uint passed; /* Arguments given since the last launch. */
    size_t bytes;   /* What they take. */
    cl_int code;    /* Their first failure. */
};

/* The largest part of `wanted` that the kernel allows. */
void stencil_kernel_fit_group(const stencil_kernel *kernel, const int64_t wanted[3], int64_t group[3]);

/* For free(). NULL means STENCIL_NO_MEMORY. */
char *stencil_program_log(const stencil_context *context, cl_program program);

/* Finds the program with this source, or compiles it for the kernel `name`. It lives as long as the context's scope. */
stencil_status stencil_program_get(stencil_context *context, const stencil_text *source, unsigned flags,
                                   const char *name, const struct stencil_program **program);

void stencil_programs_release(stencil_scope *scope);

#endif
