/* What the files of the CUDA back end share. An `int` result is the driver's code, which is zero for success. */
#ifndef STENCIL_DEVICE_CUDA_DRIVER_H
#define STENCIL_DEVICE_CUDA_DRIVER_H

#include "device/backend.h"
#include "device/cuda/api.h"

typedef struct {
    stencil_device common; /* First, so that a pointer to it is one to the whole. */
    int handle;
    int architecture; /* 90 for sm_90. */
    int warp;
    size_t most_groups[3], largest_pitch;
    char name[256], driver[32];
} stencil_cuda_device;

static inline const stencil_cuda_device *stencil_cuda_device_of(const stencil_context *context) {
    return (const stencil_cuda_device *)context->device;
}

/* ---- The driver ---- */

/* These hold once stencil_cuda_start has succeeded. The version is 12040 for CUDA 12.4. */
extern stencil_cuda_functions stencil_cu;
extern int stencil_cuda_version;

/* Opens and initialises the driver, once, and says whether that worked. */
bool stencil_cuda_start(void);
/* The same, with the reason for a failure. */
stencil_status stencil_cuda_require(void);
/* Fills a table of `count` functions from a library. It returns the first name that is missing, or NULL. */
const char *stencil_cuda_find_symbols(void *library, const char *const *names, size_t count, void *table);
#define STENCIL_CUDA_SYMBOL(name, suffix, parameters) #name #suffix,

/* Turns a code into a status. `action` completes "could not ...". */
stencil_status stencil_cuda_check(int code, const char *action);
/* The same for an allocation, in the current context. */
stencil_status stencil_cuda_check_allocation(int code, size_t bytes);

/* Makes a driver's context current to the end of the block, and declares `code`. The thread then gets its own back. */
#define STENCIL_CUDA_ENTER(context) \
    __attribute__((cleanup(stencil_cuda_leave))) const int stencil_pushed = stencil_cu.cuCtxPushCurrent(context); \
    int code = stencil_pushed
void stencil_cuda_leave(const int *pushed);

/* ---- The compiler ---- */

/* Machine code, or PTX for a GPU that is newer than NVRTC. Both members are for free(). */
typedef struct {
    char *data, *log;
    size_t bytes;
} stencil_cuda_binary;

stencil_status stencil_nvrtc_add_folder(const char *folder);
/* Opens NVRTC, and gives its version and the option that names the device's architecture. */
stencil_status stencil_nvrtc_open(const stencil_cuda_device *device, stencil_phrase *version, stencil_phrase *target);
/* `options` are apart by spaces. */
stencil_status stencil_nvrtc_compile(const char *source, stencil_phrase options, stencil_cuda_binary *binary);

/* The cache on disk. Neither call fails: what cannot be read or written is compiled again. */
bool stencil_cuda_cache_read(const char *key, stencil_cuda_binary *binary);
void stencil_cuda_cache_write(const char *key, const stencil_cuda_binary *binary);

/* A kernel of a program, from a build in which that axis of the launch lies along CUDA's x, its only long one. */
stencil_status stencil_cuda_find_function(const stencil_kernel *kernel, int long_axis, void **function);

/* ---- Queues ---- */

/* Twice the limit, since an image's argument and a short value take twice what the callers count. */
enum { STENCIL_CUDA_ARGUMENT_BYTES = 4096, STENCIL_CUDA_ARGUMENT_WORDS = 2 * STENCIL_CUDA_ARGUMENT_BYTES / 8 };

typedef struct {
    void *function;
    unsigned grid[3], block[3];
    unsigned count;                                   /* Of arguments. */
    uint16_t starts[STENCIL_CUDA_ARGUMENT_WORDS + 1]; /* The word at which each starts, and the last one ends. */
    uint64_t words[STENCIL_CUDA_ARGUMENT_WORDS];
} stencil_cuda_launch;

typedef struct stencil_cuda_gathering stencil_cuda_gathering;
typedef struct stencil_cuda_block stencil_cuda_block;

typedef struct {
    void *context, *stream;
    bool adopted;         /* Whether the stream is the caller's. */
    bool graphs;          /* Whether it may gather launches. */
    pthread_mutex_t lock; /* Guards the members below. */
    int failure;          /* Of gathered launches, until a call can report it. */
    int streak;           /* Small launches since anything else. */
    stencil_cuda_gathering *gathering;
    stencil_cuda_block *staging;
    uint64_t stagings; /* How many pieces of that have been handed out. */
    int64_t views;     /* Of its memory, which other libraries hold. */
    bool viewed;       /* Whether their work may have been queued since it last waited for that. */
    pthread_t waiter;  /* The thread that last did. */
    cu_address spare; /* The last small buffer that was freed, since freeing makes the driver wait for the whole GPU. */
    size_t spare_bytes;
} stencil_cuda_queue;

/* These three need the context to be current, and the queue's lock. */
int stencil_cuda_gather(stencil_cuda_queue *queue, const stencil_cuda_launch *launch);
/* Puts what has been gathered on the stream. */
int stencil_cuda_submit(stencil_cuda_queue *queue);
void stencil_cuda_free_gathering(stencil_cuda_queue *queue);

/* So do these. The first gives pinned memory that lasts until the queue is finished, or NULL if there is none. */
void *stencil_cuda_stage(stencil_cuda_queue *queue, size_t bytes);
void stencil_cuda_reuse_staging(stencil_cuda_queue *queue);
void stencil_cuda_free_staging(stencil_cuda_queue *queue);

/* With the context current. A NULL `stream` makes one. */
stencil_status stencil_cuda_create_queue(void *context, void *stream, void **queue);
void stencil_cuda_free_queue(stencil_cuda_queue *queue);

/* Work goes on the stream between these, with the context current. The first takes the lock whatever `code` is, and
 * submits what has been gathered. */
int stencil_cuda_begin(stencil_cuda_queue *queue, int code);
stencil_status stencil_cuda_end(stencil_cuda_queue *queue, int code, const char *action);
stencil_status stencil_cuda_enqueue(stencil_cuda_queue *queue, const stencil_cuda_launch *launch);
/* Waits for all work on the device, with the context current, so that memory can be freed. */
void stencil_cuda_settle(stencil_cuda_queue *queue);

/* ---- Memory ---- */

static inline cu_address stencil_cuda_address(const void *handle) { return (cu_address)(uintptr_t)handle; }

/* The handle of an image. Kernels take `objects`: they read through the texture, and write through the surface. */
typedef struct {
    void *array;
    struct {
        cu_object texture, surface;
    } objects;
} stencil_cuda_image;

/* Enqueues a copy of `count` rows of `bytes`. Each end has its type, its address and its pitch. */
int stencil_cuda_move_rows(const stencil_context *context, cu_place to, cu_place from, size_t bytes, size_t count);
stencil_status stencil_cuda_clear_image(stencil_memory *memory, stencil_cuda_queue *queue);
void stencil_cuda_free_image(stencil_cuda_image *image);

/* Gives a zeroed context, whose device is set, the caller's stream. */
stencil_status stencil_cuda_adopt(void *stream, stencil_context *context);

/* ---- The table, and its entries ---- */

extern const stencil_backend stencil_cuda;

int stencil_cuda_discover(stencil_device **devices, int room);
stencil_status stencil_cuda_explain_absence(void);
stencil_status stencil_cuda_check_compiler(const stencil_device *device);
stencil_status stencil_cuda_open(stencil_context *context);
void stencil_cuda_close(stencil_context *context);
stencil_status stencil_cuda_flush(stencil_context *context, double seconds);
stencil_status stencil_cuda_finish(void *queue, const char *action);
stencil_status stencil_cuda_create_buffer(stencil_memory *memory, const void *data, size_t bytes);
stencil_status stencil_cuda_create_image(stencil_memory *memory, int levels);
stencil_status stencil_cuda_create_part(stencil_memory *part);
void stencil_cuda_free_memory(stencil_memory *memory);
stencil_status stencil_cuda_clear(stencil_memory *memory, void *queue);
stencil_status stencil_cuda_copy(stencil_memory *to, const stencil_memory *from);
stencil_status stencil_cuda_map(stencil_memory *memory, size_t offset, size_t bytes, stencil_access access,
                                void **pointer);
stencil_status stencil_cuda_unmap(stencil_memory *memory, void *pointer);
stencil_status stencil_cuda_send(stencil_memory *memory, void *data, size_t bytes);
stencil_status stencil_cuda_copy_rows(const stencil_memory *memory, size_t offset, size_t bytes, size_t pitch,
                                      size_t count, void *rows, bool to_device);
stencil_status stencil_cuda_copy_texels(stencil_memory *image, stencil_memory *buffer, const size_t origin[3],
                                        const size_t texels[3], bool to_image);
stencil_status stencil_cuda_open_channel(stencil_channel *channel);
void stencil_cuda_close_channel(stencil_channel *channel);
stencil_status stencil_cuda_start_channel(stencil_channel *channel, stencil_memory *buffer, bool to_device);
stencil_status stencil_cuda_compile(const stencil_context *context, stencil_program *program);
void stencil_cuda_free_program(stencil_program *program);
char *stencil_cuda_read_log(const stencil_context *context, const stencil_program *program);
stencil_status stencil_cuda_read_binary(const stencil_context *context, const stencil_program *program, void **binary,
                                        size_t *bytes);
stencil_status stencil_cuda_create_kernel(stencil_kernel *kernel, const char *name);
void stencil_cuda_free_kernel(stencil_kernel *kernel);
stencil_status stencil_cuda_describe_kernel(const stencil_kernel *kernel, stencil_kernel_info *info);
stencil_status stencil_cuda_pass(stencil_kernel *kernel, unsigned index, const stencil_memory *memory,
                                 const void *value, size_t bytes);
stencil_status stencil_cuda_launch_kernel(stencil_kernel *kernel, const size_t items[3], const size_t group[3]);
void stencil_cuda_count_view(stencil_memory *memory, int change);

#endif
