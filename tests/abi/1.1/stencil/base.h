/* Failures, arrays and devices. Include stencil.h, which has the conventions. */
#ifndef STENCIL_BASE_H
#define STENCIL_BASE_H

#include <stdint.h>

#if defined(_WIN32) && defined(STENCIL_EXPORTS)
#define STENCIL_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define STENCIL_API __attribute__((visibility("default")))
#else
#define STENCIL_API
#endif

#if defined(__cplusplus) && defined(__GNUC__)
#pragma GCC system_header /* Or -Wextra reports each member that a macro leaves zero. */
#endif

/* A pointer to a filled struct, and to a list that ends with a zeroed entry. Each lives to the end of the block. */
#ifdef __cplusplus
/* A temporary of C++ ends with its statement, so each use of a macro, told apart by its `Site`, keeps a copy for the
 * thread. The temporary's address picks the copy, so a loop takes the same one again and a recursion does not. */
template <typename T, int count, typename Site> const T *stencil_keep(const T (&made)[count], Site) {
    struct copy {
        const void *original;
        copy *next;
        T items[count];
    };
    static thread_local copy *copies;
    static thread_local struct owner {
        ~owner() {
            while (copy *first = copies) {
                copies = first->next;
                delete first;
            }
        }
    } until_the_thread_ends;
    copy *own = copies;
    while (own && own->original != made)
        own = own->next;
    if (!own)
        own = copies = new copy{made, copies, {}};
    for (int n = 0; n < count; n++)
        own->items[n] = made[n];
    return own->items;
}
#define STENCIL_OPTIONS(type, ...) stencil_keep<type>({type{.size = sizeof(type), __VA_ARGS__}}, [] {})
#define STENCIL_LIST(type, ...) stencil_keep<type>({__VA_ARGS__, {}}, [] {})
#define STENCIL_POINTER_TO(type, pointer) (true ? (pointer) : static_cast<const type *>(nullptr))
extern "C" {
#else
#define STENCIL_OPTIONS(type, ...) (&(const type){.size = sizeof(type), __VA_ARGS__})
#define STENCIL_LIST(type, ...) ((type const[]){__VA_ARGS__, {0}})
#define STENCIL_POINTER_TO(type, pointer) \
    _Generic((pointer), type * : (pointer), /* NOLINT(bugprone-macro-parentheses): it is a type. */ \
             const type * : (pointer), type(*)[] : (pointer), const type(*)[] : (pointer), void * : (pointer), \
             const void * : (pointer))
#endif

/* The version of these headers. A library of the same major version, and no lower a minor one, serves them. */
#define STENCIL_VERSION_MAJOR 1
#define STENCIL_VERSION_MINOR 1

#define STENCIL_MAX_AXES 3

typedef struct stencil_context stencil_context;
typedef struct stencil_grid stencil_grid;
typedef struct stencil_field stencil_field;
typedef struct stencil_solver stencil_solver;
typedef struct stencil_receivers stencil_receivers;
typedef struct stencil_snapshots stencil_snapshots;

/* ---- Failures and versions ---- */

typedef enum stencil_status {
    STENCIL_OK = 0,
    STENCIL_INVALID = 1,          /* A bad argument. */
    STENCIL_NO_MEMORY = 2,        /* The host or the device lacks the memory. */
    STENCIL_NO_DEVICE = 3,        /* No driver offers a device, or CUDA lacks its compiler. */
    STENCIL_UNSUPPORTED = 4,      /* The device, or this version of the library, cannot do it. */
    STENCIL_DEVICE_FAILED = 5,    /* The driver reported an error. */
    STENCIL_FORKED = 6,           /* This process was forked from one that had used a driver. */
    STENCIL_CANCELLED = 7,        /* A callback stopped the run. */
    STENCIL_OVERFLOW = 8,         /* A float16 field left its range. Write it and reset its solver to go on. */
    STENCIL_NOT_FINITE = 9,       /* A check found NaN or infinity. The steps up to that check stand. */
    STENCIL_FILE_FAILED = 10,     /* The system could not open, read or write a file. */
    STENCIL_TRANSPORT_FAILED = 11 /* The ranks could not reach each other. Only releasing is safe after it. */
} stencil_status;

/* The message of this thread's latest failure. It holds until the thread's next one. */
STENCIL_API const char *stencil_last_error(void);

/* Replaces that message with a copy of `message`, cut to 4095 bytes. It is for add-on libraries, whose failures are
 * then read like the core's. */
STENCIL_API void stencil_set_last_error(const char *message);

/* The library's version, as "major.minor.patch". */
STENCIL_API const char *stencil_version(void);

/* ---- Arrays ---- */

typedef enum stencil_dtype {
    STENCIL_F32 = 1,
    STENCIL_F64 = 2,
    STENCIL_U8 = 3, /* The integer types are for masks, labels and counts: as inputs, and as fields. */
    STENCIL_I32 = 4,
    STENCIL_F16 = 5 /* A field of this type computes in float32, and the library scales it to fit. */
} stencil_dtype;

/* An input: the caller's memory if `data` is set, a field's present values if `field` is, or else `value` everywhere.
 * The call that takes it says what shape it must have. Types are converted.
 *
 * For the cells of a grid, a box or a side, `shape` may be any that broadcasts to that one, by NumPy's rule: axes match
 * from the last, and one that is missing or has length 1 repeats. `bytes` and `strides` then describe `shape`. */
typedef struct stencil_array {
    uint64_t size;
    const void *data;       /* The element whose indices are all 0. */
    uint64_t bytes;         /* The size of the data, which must match the shape. Unused with `strides`. */
    int32_t dtype;          /* A stencil_dtype. */
    int32_t ndim;           /* The length of `shape` and `strides`, when either is given. */
    const int64_t *shape;   /* Optional: checked against the shape that is expected. */
    const int64_t *strides; /* Optional: bytes between neighbours on each axis, of any sign. Default: C order. */
    const stencil_field *field;
    double value;
} stencil_array;

#define STENCIL_ARRAY(...) STENCIL_OPTIONS(stencil_array, __VA_ARGS__)
#define STENCIL_NUMBER(number) STENCIL_ARRAY(.value = (double)(number))

/* A pointer to another type would be misread, and does not compile. C also takes an array of rows. Of any other array
 * of arrays, give the first row. */
#define STENCIL_FLOATS(pointer, count) \
    STENCIL_ARRAY(.data = STENCIL_POINTER_TO(float, pointer), .bytes = (uint64_t)(count) * sizeof(float), \
                  .dtype = STENCIL_F32)
#define STENCIL_DOUBLES(pointer, count) \
    STENCIL_ARRAY(.data = STENCIL_POINTER_TO(double, pointer), .bytes = (uint64_t)(count) * sizeof(double), \
                  .dtype = STENCIL_F64)

/* ---- Devices ---- */

typedef enum stencil_device_kind { STENCIL_CPU = 1, STENCIL_GPU = 2, STENCIL_ACCELERATOR = 3 } stencil_device_kind;

/* The strings live as long as the process. */
typedef struct stencil_device_info {
    uint64_t size; /* Set by the caller. */
    int64_t index;
    const char *name;
    const char *platform;
    const char *driver;
    int32_t kind;    /* A stencil_device_kind. */
    int32_t float64; /* Whether it computes in float64. */
    int64_t compute_units;
    uint64_t memory;         /* Bytes in all. */
    uint64_t max_allocation; /* Bytes in one array. */
    uint64_t memory_in_use;  /* Bytes that this process holds there now. */
    int64_t compilations;    /* Programs that this process has compiled for it. */
    int32_t images;          /* Whether it has images. */
    int32_t read_write_images;
    const char *backend; /* What it is reached through: "opencl" or "cuda". */
    int64_t ordinal;     /* CUDA's own number for it, or -1 through OpenCL. */
} stencil_device_info;

/* Counts the devices of every OpenCL driver, and then the GPUs that only CUDA reaches. With none, it fails with
 * STENCIL_NO_DEVICE and says what to install. If the environment variable STENCIL_BACKEND is "opencl" or "cuda" at the
 * first call, the process has that back end's devices alone. */
STENCIL_API stencil_status stencil_device_count(int64_t *count);
STENCIL_API stencil_status stencil_device_get_info(int64_t index, stencil_device_info *info);

typedef struct stencil_context_options {
    uint64_t size;
    int64_t device_count;   /* Up to 32. Grids are split over them, as stencil/split.h describes. */
    const int64_t *devices; /* Their indices. One that is listed twice gets two parts. */
} stencil_context_options;

#define STENCIL_CONTEXT(...) STENCIL_OPTIONS(stencil_context_options, __VA_ARGS__)

/* Opens a device. With no device given (`options` may be NULL), it takes the one that the environment variable
 * STENCIL_DEVICE names, by index or by a part of its name, or else the best: a discrete GPU, then an integrated one,
 * then a CPU, and among those the one with most memory.
 * To avoid a driver's fault, the variable STENCIL_AVOID may list "read_write_images", "single_channel_images" and
 * CUDA's "graphs". With "fused_products" there, a CPU rounds every product in the user's stencils, as other devices do.
 */
STENCIL_API stencil_status stencil_context_create(const stencil_context_options *options, stencil_context **context);
/* The first of its devices. */
STENCIL_API stencil_status stencil_context_get_device(const stencil_context *context, stencil_device_info *info);
STENCIL_API void stencil_context_release(stencil_context *context);

/* ---- Bandwidth ---- */

typedef enum stencil_traffic {
    STENCIL_TRAFFIC_COPY = 0, /* Counts the bytes that are read and those that are written. */
    STENCIL_TRAFFIC_READ = 1,
    STENCIL_TRAFFIC_WRITE = 2,
    STENCIL_TRAFFIC_UPLOAD = 3, /* From the host to a buffer. */
    STENCIL_TRAFFIC_DOWNLOAD = 4
} stencil_traffic;

typedef struct stencil_bandwidth_options {
    uint64_t size;
    int64_t traffic;    /* A stencil_traffic. */
    int64_t storage;    /* STENCIL_BUFFER (the default) or STENCIL_IMAGE. */
    int64_t bytes;      /* In each array: a power of two, from 64 KiB. Default: 1 GiB. */
    int64_t item_bytes; /* For each work-item: 4, 8, 16 (the default), 32 or 64. */
    int64_t group;      /* Work-items in a group: a power of two, up to 1024. Default: 256. */
    int64_t pinned;     /* Not zero: the host's side of a transfer is in pinned memory. */
} stencil_bandwidth_options;

#define STENCIL_BANDWIDTH(...) STENCIL_OPTIONS(stencil_bandwidth_options, __VA_ARGS__)

/* The best of three timings. What the device cannot run is STENCIL_UNSUPPORTED or STENCIL_NO_MEMORY. */
STENCIL_API stencil_status stencil_context_measure(stencil_context *context, const stencil_bandwidth_options *options,
                                                   double *bytes_per_second);

#ifdef __cplusplus
}
#endif

#endif
