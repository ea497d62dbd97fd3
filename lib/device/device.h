/* The device layer as the rest of the library sees it. Only its back ends call a driver. */
#ifndef STENCIL_DEVICE_DEVICE_H
#define STENCIL_DEVICE_DEVICE_H

#include <stdbool.h>
#include <stddef.h>

#include "base/siblings.h"
#include "base/text.h"

/* ---- Contexts: a device and one in-order queue ---- */

typedef struct {
    const char *name, *driver;
    stencil_device_kind kind;
    int language;    /* What its back end compiles: a stencil_language, or 0 for OpenCL C. */
    bool integrated; /* Whether it is a GPU in the host's memory, most of which it then reports as its own. */
    bool float64;
    bool divides;         /* Whether it can round float32 quotients and square roots correctly. */
    bool fused;           /* Whether a fused multiply-add is an instruction. */
    bool fuses_text;      /* Whether the products in users' stages are fused, if the compiler can. */
    int64_t cores;        /* Compute units. */
    int64_t vector_bytes; /* The width of a vector register. */
    int64_t cache_bytes;  /* The last level, which all cores share. */
    int64_t memory_bytes;
    int64_t local_bytes, largest_group; /* Of one work-group. */
    int64_t argument_bytes;             /* The most that all of a kernel's arguments may take. */
    bool images, writes_3d_images, read_write_images, single_channel_images;
    int64_t image_2d[2], image_3d[3], image_layers; /* The most texels along x, y and z, and the most layers. */
} stencil_traits;

/* Opens the device that falls to number `turn`, of those that are like the default one. */
stencil_status stencil_context_create_in_turn(int64_t turn, stencil_context **context);
const stencil_traits *stencil_context_traits(const stencil_context *context);
/* Why this device was taken. */
const char *stencil_context_reason(const stencil_context *context);
stencil_context *stencil_context_retain(stencil_context *context);
/* Starts what is in the queue. */
stencil_status stencil_context_flush(stencil_context *context);
/* Waits for everything in the queue. */
stencil_status stencil_context_finish(stencil_context *context);
/* The same, for work that should take `seconds`. It watches for the end of brief work, since waking takes as long. */
stencil_status stencil_context_await(stencil_context *context, double seconds);
/* The same for releases, which leave no message. */
void stencil_context_drain(stencil_context *context);

/* Whether this process was forked from one that had used a driver. */
bool stencil_process_forked(void);

/* ---- Memory ---- */

typedef struct stencil_memory stencil_memory;

/* Refuses `total` more bytes, of which `largest` are in one array, unless they fit. `what` names them. */
stencil_status stencil_memory_check(const stencil_context *context, long double total, long double largest,
                                    const char *what);
/* A copy of `data`, or zeros if that is NULL. It does not wait for the queue. */
stencil_status stencil_memory_create(stencil_context *context, size_t bytes, const void *data, const char *what,
                                     stencil_memory **memory);
stencil_memory *stencil_memory_retain(stencil_memory *memory);
stencil_context *stencil_memory_context(const stencil_memory *memory);
void stencil_memory_release(stencil_memory *memory);
/* Ends a loan to the caller. */
void stencil_memory_take_back(stencil_memory *memory);
size_t stencil_memory_bytes(const stencil_memory *memory);
/* Enqueues the zeroing of all of it. */
stencil_status stencil_memory_clear(stencil_memory *memory);

/* Large buffers of one context, for a job that comes again. They take at most a sixteenth of its memory. */
typedef struct {
    stencil_memory *first;
    size_t bytes;
} stencil_spares;

/* Gives one of that size, or else lets go of them all and makes one. Release it even after a failure. */
stencil_status stencil_spares_take(stencil_spares *spares, stencil_context *context, size_t bytes, bool zeroed,
                                   const char *what, stencil_memory **memory);
/* They may keep a buffer, which its owners then release and no longer use. */
void stencil_spares_offer(stencil_spares *spares, stencil_memory *memory);
void stencil_spares_release(stencil_spares *spares);

/* Enqueues a copy of a whole buffer into one that is no smaller. */
stencil_status stencil_memory_copy(stencil_memory *to, const stencil_memory *from);

/* Work that is put off until one of the buffers that it fills is used. */
typedef struct {
    stencil_status (*pay)(void *debtor); /* Enqueues it. */
    void *debtor;
    bool due;
} stencil_debt;

/* Makes the debt due, for this buffer among others. It must last until the buffer is claimed, or is given NULL. */
void stencil_memory_owe(stencil_memory *memory, stencil_debt *debt);
/* Has any debt to the buffer paid. The calls of this layer that read a buffer do so themselves. NULL is passed over. */
stencil_status stencil_memory_claim(const stencil_memory *memory);

typedef enum { STENCIL_READ, STENCIL_MODIFY, STENCIL_REPLACE } stencil_access;

/* Waits for the queue and lends a range of a buffer to the host. On a CPU nothing is copied. The memory lives until it
 * is unmapped, even if its owner releases it. */
stencil_status stencil_memory_map(stencil_memory *memory, size_t offset, size_t bytes, stencil_access access,
                                  void **pointer);
stencil_status stencil_memory_unmap(stencil_memory *memory, void *pointer);
/* Waits for the queue, and gives a buffer's own address: on the host if `ordinal` is -1, and else on that CUDA device.
 * The buffer then stays where it is until it is concealed, even if its owner releases it. Any thread may do that. */
stencil_status stencil_memory_expose(stencil_memory *memory, void **address, int64_t *ordinal);
void stencil_memory_conceal(stencil_memory *memory);
/* Enqueues the writing of the first `bytes`, and frees `data` when that is done or has failed. */
stencil_status stencil_memory_send(stencil_memory *memory, void *data, size_t bytes);
/* Enqueues the reading of `count` rows of `bytes`, which lie `pitch` apart from `offset` on, into `rows` without gaps.
 */
stencil_status stencil_memory_fetch(const stencil_memory *memory, size_t offset, size_t bytes, size_t pitch,
                                    size_t count, void *rows);
/* The reverse. `rows` must stay as they are until the queue is finished. */
stencil_status stencil_memory_put(stencil_memory *memory, size_t offset, size_t bytes, size_t pitch, size_t count,
                                  const void *rows);

/* ---- Images ---- */

/* An image's cells, over the inner axes. Its rows hold whole texels. */
typedef struct {
    stencil_storage storage;
    stencil_dtype dtype;
    int ndim;
    int channels;    /* Cells in a texel: 1 or 4. */
    bool read_write; /* Whether a solver keeps all its time levels in one array. */
    int64_t size[3];
} stencil_image;

/* Refuses an image that the device cannot hold, `levels` times over in its layers. */
stencil_status stencil_image_check(const stencil_context *context, const stencil_image *image, int levels);
/* Makes `count` zeroed levels. They are layers of one array if the image is `read_write`, and otherwise apart. */
stencil_status stencil_image_create(stencil_context *context, const stencil_image *image, int count, const char *what,
                                    stencil_memory **levels);
/* NULL for a buffer. */
const stencil_image *stencil_memory_image(const stencil_memory *memory);
int64_t stencil_image_first_layer(const stencil_memory *memory);
/* Enqueues a copy of `planes` planes of axis 0, from `first` on, to or from the start of a buffer. */
stencil_status stencil_image_copy(stencil_memory *image, stencil_memory *buffer, int64_t first, int64_t planes,
                                  bool to_image);
/* Where a device remembers whether this kind of image works: 1 if so, -1 if not, and 0 until it is tried. */
_Atomic int *stencil_image_verdict(const stencil_context *context, const stencil_image *image);

/* ---- Transfers beside the queue ---- */

/* Host memory with a queue of its own. */
typedef struct stencil_channel stencil_channel;

stencil_status stencil_channel_create(stencil_context *context, size_t bytes, bool pinned, stencil_channel **channel);
void stencil_channel_release(stencil_channel *channel);
/* Starts a transfer of all its bytes from or to a buffer. It follows what is now in the context's queue. */
stencil_status stencil_channel_start(stencil_channel *channel, stencil_memory *buffer, bool to_device);
/* Waits for the transfers, and gives the host's memory. */
stencil_status stencil_channel_wait(stencil_channel *channel, const void **data);

/* ---- Programs ---- */

/* A file of kernels/, embedded at build time. */
typedef struct {
    const char *path;
    const char *text;
} stencil_file;

/* Starts a program's source with the dialect, for fields of `dtype`, and the tables shared with the host. */
void stencil_source_begin(stencil_text *source, const stencil_context *context, stencil_dtype dtype);
/* The same for any device. `language` is a stencil_language, or 0 for OpenCL C. */
void stencil_source_begin_for(stencil_text *source, const stencil_traits *device, int language, stencil_dtype dtype);
void stencil_source_include(stencil_text *source, const stencil_file *file);

/* How a program is built, as bits. */
enum {
    /* Subnormal numbers are slow on CPUs and fill the front of every wave, so stepping flushes them to zero. */
    STENCIL_FLUSH_SUBNORMALS = 1,
    STENCIL_READ_WRITE_IMAGES = 2
};

/* A kernel takes one thread at a time. Its program is compiled once in the process. */
typedef struct stencil_kernel stencil_kernel;

stencil_status stencil_kernel_create(stencil_context *context, const stencil_text *source, unsigned flags,
                                     const char *name, stencil_kernel **kernel);
/* The same, for a file of kernels/ops/ that needs nothing but the dialect and the files before it. */
stencil_status stencil_kernel_create_op(stencil_context *context, stencil_dtype dtype,
                                        const stencil_file *const files[2], const char *name, stencil_kernel **kernel);
void stencil_kernel_release(stencil_kernel *kernel);
int64_t stencil_kernel_largest_group(const stencil_kernel *kernel);

/* These give the next launch's arguments, in order. A failure shows at the launch, as do more bytes than the device
 * allows. NULL memory is a null pointer. */
void stencil_kernel_pass_memory(stencil_kernel *kernel, const stencil_memory *memory);
void stencil_kernel_pass_value(stencil_kernel *kernel, const void *value, size_t bytes);
void stencil_kernel_pass_long(stencil_kernel *kernel, int64_t value);
/* Passes any number of buffers as two arguments, once in a launch: a pool, `global char *`, and a table, `global const
 * ulong *`, with each buffer's offset in bytes. That of a NULL entry is 0.
 *
 * Buffers that are not yet in one pool move into a new one, with their contents and without waiting for the queue. So
 * do all that share a pool with them, and no other thread may be using any of these. The move needs room for a second
 * copy in one allocation, and refuses images and buffers that are lent or mapped. A pool is freed with its last
 * buffer. */
void stencil_kernel_pass_pool(stencil_kernel *kernel, stencil_memory *const *buffers, int count);

/* Enqueues at least `items` work-items, in groups of `group` or the largest that the kernel allows. Kernels check their
 * own bounds. A CPU driver compiles again for each group size, so each kernel keeps to one. */
stencil_status stencil_kernel_launch(stencil_kernel *kernel, const int64_t items[3], const int64_t group[3]);
/* The same, for a plain list of items. */
enum { STENCIL_LIST_GROUP = 64 };
stencil_status stencil_kernel_launch_list(stencil_kernel *kernel, int64_t items);

/* What is known of `count` kernels of one program, which are launched in groups of `groups`. */
stencil_status stencil_build_create(int count, stencil_kernel *const *kernels, const int64_t (*groups)[3],
                                    stencil_build **build);

#endif
