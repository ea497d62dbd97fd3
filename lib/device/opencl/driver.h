/* What the files of the OpenCL back end share. */
#ifndef STENCIL_DEVICE_OPENCL_DRIVER_H
#define STENCIL_DEVICE_OPENCL_DRIVER_H

#include <stencil/opencl.h>

#include "device/backend.h"

enum { STENCIL_OPENCL_NAME_BYTES = 256 };

typedef struct {
    stencil_device common; /* First, so that a pointer to it is one to the whole. */
    int version;           /* Of OpenCL: the major number. */
    bool pocl;             /* Whether it is a CPU of PoCL's. */
    char name[STENCIL_OPENCL_NAME_BYTES], platform[STENCIL_OPENCL_NAME_BYTES], driver[STENCIL_OPENCL_NAME_BYTES];
} stencil_opencl_device;

/* Turns an OpenCL code into a status. `action` completes "could not ...". */
stencil_status stencil_opencl_check(cl_int code, const char *action);

/* Whether a platform is PoCL. If so, it notes where that keeps its cache and linker. */
bool stencil_pocl_notice(const char *platform);
/* Fails with `failure` if PoCL is there and cannot use its cache. */
stencil_status stencil_pocl_check_cache(stencil_status failure);
/* Refuses to go on where PoCL would abort the process as it compiles. */
stencil_status stencil_pocl_check_compiler(void);

/* As stencil_opencl_set_reserve. */
stencil_status stencil_reserve_name(const char *driver);
/* Opens the reserve driver, if one is named, and gives the count of its platforms. */
cl_uint stencil_reserve_open(cl_platform_id *platforms, cl_uint room);
/* Fails with the cause if that was opened, and no device came of it. */
stencil_status stencil_reserve_explain(void);

/* ---- For the caller's own OpenCL objects ---- */

/* A part of a device counts as the whole. */
stencil_status stencil_opencl_find_device(cl_device_id id, stencil_device **device);
/* Gives a zeroed context the queue, with its device and a scope of its own. */
stencil_status stencil_opencl_adopt(cl_command_queue queue, stencil_context *context);
/* As stencil_context_mark and stencil_context_follow. */
stencil_status stencil_opencl_mark(stencil_context *context, cl_event *done);
stencil_status stencil_opencl_follow(stencil_context *context, int64_t count, const cl_event *events);

/* ---- The table, and its entries ---- */

extern const stencil_backend stencil_opencl;

int stencil_opencl_discover(stencil_device **devices, int room);
stencil_status stencil_opencl_explain_absence(void);
stencil_status stencil_opencl_open(stencil_context *context);
void stencil_opencl_close(stencil_context *context);
stencil_status stencil_opencl_flush(stencil_context *context, double seconds);
stencil_status stencil_opencl_finish(void *queue, const char *action);
stencil_status stencil_opencl_create_buffer(stencil_memory *memory, const void *data, size_t bytes);
stencil_status stencil_opencl_create_image(stencil_memory *memory, int levels);
stencil_status stencil_opencl_create_part(stencil_memory *part);
void stencil_opencl_free_memory(stencil_memory *memory);
stencil_status stencil_opencl_clear(stencil_memory *memory, void *queue);
stencil_status stencil_opencl_copy(stencil_memory *to, const stencil_memory *from);
stencil_status stencil_opencl_map(stencil_memory *memory, size_t offset, size_t bytes, stencil_access access,
                                  void **pointer);
stencil_status stencil_opencl_unmap(stencil_memory *memory, void *pointer);
stencil_status stencil_opencl_send(stencil_memory *memory, void *data, size_t bytes);
stencil_status stencil_opencl_copy_rows(const stencil_memory *memory, size_t offset, size_t bytes, size_t pitch,
                                        size_t count, void *rows, bool to_device);
stencil_status stencil_opencl_copy_texels(stencil_memory *image, stencil_memory *buffer, const size_t origin[3],
                                          const size_t texels[3], bool to_image);
stencil_status stencil_opencl_open_channel(stencil_channel *channel);
void stencil_opencl_close_channel(stencil_channel *channel);
stencil_status stencil_opencl_start_channel(stencil_channel *channel, stencil_memory *buffer, bool to_device);
stencil_status stencil_opencl_compile(const stencil_context *context, stencil_program *program);
void stencil_opencl_free_program(stencil_program *program);
char *stencil_opencl_read_log(const stencil_context *context, const stencil_program *program);
stencil_status stencil_opencl_read_binary(const stencil_context *context, const stencil_program *program, void **binary,
                                          size_t *bytes);
stencil_status stencil_opencl_create_kernel(stencil_kernel *kernel, const char *name);
void stencil_opencl_free_kernel(stencil_kernel *kernel);
stencil_status stencil_opencl_describe_kernel(const stencil_kernel *kernel, stencil_kernel_info *info);
stencil_status stencil_opencl_pass(stencil_kernel *kernel, unsigned index, const stencil_memory *memory,
                                   const void *value, size_t bytes);
stencil_status stencil_opencl_launch(stencil_kernel *kernel, const size_t items[3], const size_t group[3]);

#endif
