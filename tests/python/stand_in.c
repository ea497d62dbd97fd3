/* Preloaded ahead of the OpenCL loader, this makes a driver pose as another, and notes what it is asked to do.
 *
 * STAND_IN_DEVICES    A letter for each device in turn: c for a CPU, d for a discrete GPU and i for an integrated one,
 *                     which reports twice the memory
 * STAND_IN_ARGUMENTS  The most bytes of arguments
 * STAND_IN_DIVIDES    1 or 0: whether devices can round a quotient correctly
 * STAND_IN_RESET      The error of every launch
 * STAND_IN_IDLE       Kernels whose names start with this are not launched
 * STAND_IN_FOLDER     Gets each program as N.cl with N.options, and in `moved` the bytes of each transfer
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(name) *)dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name))
#define REPLACE(name, own) __typeof__(name)(name) __attribute__((alias(#own)))

static const char *setting(const char *name) {
    return getenv(name); // NOLINT(concurrency-mt-unsafe): tests set these while nothing runs.
}

static FILE *open_note(const char *name) {
    char path[4096];
    const char *folder = setting("STAND_IN_FOLDER");
    return folder && snprintf(path, sizeof path, "%s/%s", folder, name) > 0 ? fopen(path, "a") : NULL;
}

static void note(const char *name, const char *text) {
    FILE *file = open_note(name);
    if (file && (fputs(text, file) < 0 || fclose(file)))
        abort();
}

static void note_moved(size_t bytes) {
    char line[32];
    (void)snprintf(line, sizeof line, "%zu\n", bytes);
    note("moved", line);
}

static char letter_of(cl_device_id id) {
    static cl_device_id seen[16];
    const char *letters = setting("STAND_IN_DEVICES");
    for (size_t n = 0; letters && n < 16 && letters[n]; n++)
        if (!seen[n] || seen[n] == id) {
            seen[n] = id;
            return letters[n];
        }
    return 'c';
}

static cl_int describe(cl_device_id id, cl_device_info name, size_t bytes, void *value, size_t *written) {
    const char *arguments = setting("STAND_IN_ARGUMENTS");
    const char *divides = setting("STAND_IN_DIVIDES");
    cl_int code = REAL(clGetDeviceInfo)(id, name, bytes, value, written);
    char letter = letter_of(id);
    if (code != CL_SUCCESS || !value)
        return code;
    if (name == CL_DEVICE_TYPE && letter != 'c')
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (name == CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT && letter != 'c')
        *(cl_uint *)value = 1;
    if (name == CL_DEVICE_HOST_UNIFIED_MEMORY)
        *(cl_bool *)value = letter != 'd';
    if (name == CL_DEVICE_GLOBAL_MEM_SIZE && letter == 'i')
        *(cl_ulong *)value *= 2;
    if (name == CL_DEVICE_MAX_PARAMETER_SIZE && arguments)
        *(size_t *)value = strtoul(arguments, NULL, 10);
    if (name == CL_DEVICE_SINGLE_FP_CONFIG && divides && *divides == '1')
        *(cl_device_fp_config *)value |= CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    if (name == CL_DEVICE_SINGLE_FP_CONFIG && divides && *divides == '0')
        *(cl_device_fp_config *)value &= ~(cl_device_fp_config)CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    return code;
}
REPLACE(clGetDeviceInfo, describe);

static void note_program(cl_program program, const char *options) {
    static atomic_int count;
    int number = count++;
    char name[32];
    size_t bytes = 0;
    clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &bytes);
    char *source = calloc(bytes + 1, 1);
    if (!source)
        abort();
    clGetProgramInfo(program, CL_PROGRAM_SOURCE, bytes, source, NULL);
    (void)snprintf(name, sizeof name, "%d.cl", number);
    note(name, source);
    (void)snprintf(name, sizeof name, "%d.options", number);
    note(name, options);
    free(source);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *ids, const char *options,
                    void(CL_CALLBACK *notify)(cl_program, void *), void *user) {
    note_program(program, options);
    return REAL(clBuildProgram)(program, count, ids, options, notify, user);
}
REPLACE(clBuildProgram, build);

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t *offset, const size_t *items,
                     const size_t *group, cl_uint count, const cl_event *events, cl_event *done) {
    char name[128] = "";
    const char *reset = setting("STAND_IN_RESET");
    const char *idle = setting("STAND_IN_IDLE");
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name - 1, name, NULL);
    if (reset)
        return (cl_int)strtol(reset, NULL, 10);
    if (idle && strncmp(name, idle, strlen(idle)) == 0)
        return CL_SUCCESS;
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, axes, offset, items, group, count, events, done);
}
REPLACE(clEnqueueNDRangeKernel, launch);

static void *map(cl_command_queue queue, cl_mem buffer, cl_bool waits, cl_map_flags flags, size_t offset, size_t bytes,
                 cl_uint count, const cl_event *events, cl_event *done, cl_int *code) {
    note_moved(bytes);
    return REAL(clEnqueueMapBuffer)(queue, buffer, waits, flags, offset, bytes, count, events, done, code);
}
REPLACE(clEnqueueMapBuffer, map);

#define TRANSFER(name, host) \
    static cl_int own_##name(cl_command_queue queue, cl_mem buffer, cl_bool waits, size_t offset, size_t bytes, \
                             host data, cl_uint count, const cl_event *events, cl_event *done) { \
        note_moved(bytes); \
        return REAL(name)(queue, buffer, waits, offset, bytes, data, count, events, done); \
    } \
    static cl_int own_##name##Rect(cl_command_queue queue, cl_mem buffer, cl_bool waits, const size_t *origin, \
                                   const size_t *host_origin, const size_t *region, size_t row, size_t slice, \
                                   size_t host_row, size_t host_slice, host data, cl_uint count, \
                                   const cl_event *events, cl_event *done) { \
        note_moved(region[0] * region[1] * region[2]); \
        return REAL(name##Rect)(queue, buffer, waits, origin, host_origin, region, row, slice, host_row, host_slice, \
                                data, count, events, done); \
    } \
    REPLACE(name, own_##name); \
    REPLACE(name##Rect, own_##name##Rect)

TRANSFER(clEnqueueReadBuffer, void *);
TRANSFER(clEnqueueWriteBuffer, const void *);
