/* The handles of the device layer, and the table of functions through which a back end serves them. */
#ifndef STENCIL_DEVICE_BACKEND_H
#define STENCIL_DEVICE_BACKEND_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"
#include "base/integers.h"
#include "base/references.h"
#include "device/device.h"

/* In this file, a `void *` member is the back end's own handle. Other code only passes it on, or tests it for NULL. */

typedef struct stencil_backend stencil_backend;

typedef struct stencil_program {
    struct stencil_program *next;
    void *compiled;
    unsigned flags;
    stencil_phrase options;
    size_t length;
    char source[];
} stencil_program;

/* A driver's context, with the programs that have been built in it for one device. */
typedef struct {
    void *id;             /* Of the device. */
    pthread_mutex_t lock; /* Guards the members below. */
    void *context;
    stencil_program *programs;
} stencil_scope;

/* Devices live as long as the process, with their scope, so that all our own contexts share their programs. */
typedef struct {
    const stencil_backend *backend;
    stencil_scope scope;
    stencil_traits traits;
    const char *platform;
    uint64_t max_allocation;
    int64_t alignment;   /* In bytes: a part of a buffer starts at a multiple of it. */
    int64_t identity[2]; /* The same in every process that sees this hardware, or zero. */
    int64_t ordinal;     /* CUDA's number for it, or -1. */
    int64_t index;
    atomic_uint_fast64_t bytes_in_use;
    atomic_int_fast64_t compilations;
    _Atomic int verdicts[32];
    _Atomic int maps_in_place; /* 1 if so, -1 if not, and 0 until it is tried. */
} stencil_device;

struct stencil_context {
    stencil_siblings siblings;
    stencil_references references;
    stencil_device *device;
    const stencil_backend *backend; /* The device's. */
    stencil_traits traits;          /* The device's, less what the user avoids. */
    stencil_scope *scope;           /* The device's, or `adopted`. */
    stencil_scope adopted;
    void *queue;
    void *set_up; /* A queue that fills new memory, which so never waits behind a caller's events. */
    const char *reason;
    pthread_mutex_t pooled_lock; /* Guards the list below, the `whole` of its members, and all spares. */
    stencil_memory *pooled;      /* The buffers in all its pools. It does not own them. */
};

struct stencil_memory {
    stencil_references references;
    stencil_context *context;
    void *handle; /* A level of an image array shares that of the whole. */
    size_t bytes;
    stencil_image image; /* Zero for a buffer. */
    /* The pool or image array that it is a part of, which alone counts against the budget. */
    stencil_memory *whole;
    int64_t start; /* Within that: in bytes, or in layers. */
    bool pooled;   /* Whether it is in its context's list. */
    stencil_memory *next_pooled, *next_spare;
    bool lent; /* While it is lent, mapped or exposed, it cannot move. */
    atomic_int mappings;
    stencil_debt *_Atomic debt;
    atomic_bool exposed; /* Whether any work but its queue's may have used it. */
};

struct stencil_channel {
    stencil_context *context;
    void *queue;
    void *pinned; /* The owner of `data`, if that is pinned. */
    void *data;
    size_t bytes;
};

typedef struct stencil_offsets stencil_offsets;

typedef struct {
    unsigned index;
    const stencil_memory *memory;
} stencil_memory_argument;

struct stencil_kernel {
    stencil_context *context;
    const stencil_program *program;
    stencil_phrase name;
    void *handle;
    size_t largest_group;
    unsigned passed;       /* Arguments given since the last launch. */
    size_t bytes;          /* What they take. */
    stencil_status status; /* Their first failure, and its message. */
    char message[STENCIL_MESSAGE_BYTES];
    bool has_pool;
    stencil_offsets *offsets;
    int memory_count; /* Those that are memory, and are set again if a pool moves them. */
    stencil_memory_argument memories[];
};

/* The callers check arguments and limits, count references, hold the scope's lock, keep the host's signal handlers and
 * refuse a forked process. Whatever a failed call leaves in a handle is given to the call that frees it. Calls that
 * name no queue enqueue their work on the context's. */
struct stencil_backend {
    const char *name;
    const char *key; /* Its name in STENCIL_BACKEND. */

    /* Lists up to `room` devices, once. It fills their scope's id and the members from `traits` to `ordinal`. */
    int (*discover)(stencil_device **devices, int room);
    /* Fails with the reason why it has found none. */
    stencil_status (*explain_absence)(void);
    /* Optional: fails with the reason why a device that it lists cannot be opened, for want of a compiler. */
    stencil_status (*check_compiler)(const stencil_device *device);

    /* Makes whichever are missing of the scope's context and the two queues. */
    stencil_status (*open)(stencil_context *context);
    /* Frees the queues, and an adopted scope's context. */
    void (*close)(stencil_context *context);
    /* Starts the queued work, and polls for its end for up to `seconds`. */
    stencil_status (*flush)(stencil_context *context, double seconds);
    /* Waits for a queue. `action` completes "could not ...", and without one a failure leaves no message. */
    stencil_status (*finish)(void *queue, const char *action);

    /* Fills it on `set_up`, from the `bytes` of `data` or with zeros, and waits for that. */
    stencil_status (*create_buffer)(stencil_memory *memory, const void *data, size_t bytes);
    stencil_status (*create_image)(stencil_memory *memory, int levels);
    /* Makes the handle of a part of a buffer, from its `whole`, `start` and `bytes`. */
    stencil_status (*create_part)(stencil_memory *part);
    /* Work that is already queued may still use the memory. A part is freed before its whole. */
    void (*free_memory)(stencil_memory *memory);
    stencil_status (*clear)(stencil_memory *memory, void *queue);
    /* These do as their namesakes in device.h. */
    stencil_status (*copy)(stencil_memory *to, const stencil_memory *from);
    stencil_status (*map)(stencil_memory *memory, size_t offset, size_t bytes, stencil_access access, void **pointer);
    stencil_status (*unmap)(stencil_memory *memory, void *pointer);
    stencil_status (*send)(stencil_memory *memory, void *data, size_t bytes);
    /* Both stencil_memory_put and stencil_memory_fetch. */
    stencil_status (*copy_rows)(const stencil_memory *memory, size_t offset, size_t bytes, size_t pitch, size_t count,
                                void *rows, bool to_device);
    stencil_status (*copy_texels)(stencil_memory *image, stencil_memory *buffer, const size_t origin[3],
                                  const size_t texels[3], bool to_image);

    /* Makes its queue, and pinned `data` unless it has some already. */
    stencil_status (*open_channel)(stencil_channel *channel);
    /* Waits for its queue, and frees what open_channel made. */
    void (*close_channel)(stencil_channel *channel);
    stencil_status (*start_channel)(stencil_channel *channel, stencil_memory *buffer, bool to_device);

    /* Fills `options` and `compiled`. */
    stencil_status (*compile)(const stencil_context *context, stencil_program *program);
    void (*free_program)(stencil_program *program);
    /* Both results are for free(). A NULL log means STENCIL_NO_MEMORY. */
    char *(*read_log)(const stencil_context *context, const stencil_program *program);
    stencil_status (*read_binary)(const stencil_context *context, const stencil_program *program, void **binary,
                                  size_t *bytes);

    /* Fills `handle` and `largest_group`. */
    stencil_status (*create_kernel)(stencil_kernel *kernel, const char *name);
    void (*free_kernel)(stencil_kernel *kernel);
    /* Fills the members from `largest_group` to `private_memory`. */
    stencil_status (*describe_kernel)(const stencil_kernel *kernel, stencil_kernel_info *info);
    /* Sets argument number `index`: to `memory` if there is one, else to `value`, else to a null pointer. */
    stencil_status (*pass)(stencil_kernel *kernel, unsigned index, const stencil_memory *memory, const void *value,
                           size_t bytes);
    /* `items` are whole groups. */
    stencil_status (*launch)(stencil_kernel *kernel, const size_t items[3], const size_t group[3]);

    /* Only where a buffer's handle is its address on the device: notes that another library has been given that, or
     * with -1 has dropped it. */
    void (*count_view)(stencil_memory *memory, int change);
};

/* A buffer's bytes are a multiple of this. */
enum { STENCIL_MEMORY_GRAIN = 16 };

static inline bool stencil_image_is_3d(const stencil_image *image) {
    return image->storage == STENCIL_IMAGE && image->ndim == 3;
}

/* The texels of one level along x, y and z. */
static inline void stencil_image_measure(const stencil_image *image, size_t texels[3]) {
    texels[0] = (size_t)stencil_divide_up(image->size[2], image->channels);
    texels[1] = (size_t)image->size[image->ndim == 3 ? 1 : 0];
    texels[2] = (size_t)(image->ndim == 3 ? image->size[0] : 1);
}

#endif
