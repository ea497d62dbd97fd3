/* How every kernel spells its signature, address spaces, thread indices, arithmetic type and loop hints. */

/* Schedules must agree to the bit, so the compiler may not choose what to fuse. Kernels say it with stencil_mad. */
#pragma OPENCL FP_CONTRACT OFF

#if STENCIL_HAS_FLOAT64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#if STENCIL_REAL_BITS == 64
typedef double real;
#else
typedef float real;
#endif
#if STENCIL_HAS_FLOAT64
typedef double stencil_wide;
#else
typedef float stencil_wide;
#endif
typedef long stencil_long;
typedef unsigned char stencil_byte;

#define STENCIL_KERNEL __kernel void
#define STENCIL_GROUP_KERNEL(x, y) __kernel __attribute__((reqd_work_group_size(x, y, 1))) void
#define STENCIL_GLOBAL __global
#define STENCIL_LOCAL __local       /* Where a pointer points. */
#define STENCIL_LOCAL_ARRAY __local /* Where a variable lives. */
#define STENCIL_CONSTANT __constant /* A table outside any function. */
#define STENCIL_INLINE static inline __attribute__((always_inline))
#define STENCIL_OUTLINE static __attribute__((noinline))

#define stencil_thread(axis) ((stencil_long)get_global_id(axis))
#define stencil_thread_in_group(axis) ((stencil_long)get_local_id(axis))
#define stencil_group(axis) ((stencil_long)get_group_id(axis))
#define stencil_group_size(axis) ((stencil_long)get_local_size(axis))
#define stencil_group_count(axis) ((stencil_long)get_num_groups(axis))
#define stencil_barrier() barrier(CLK_LOCAL_MEM_FENCE)

/* A float16 is kept as its bits. Clang's own conversions become vector instructions, where PoCL's are slow calls. */
typedef unsigned short stencil_half;
#if defined(__clang__) && __clang_major__ >= 7 && STENCIL_ON_CPU && (defined(__F16C__) || defined(__aarch64__))
#define stencil_half_load(space, pointer) __builtin_load_halff((space const half *)(pointer))
#define stencil_half_store(space, pointer, value) __builtin_store_halff(value, (space half *)(pointer))
#else
#define stencil_half_load(space, pointer) vload_half(0, (space const half *)(pointer))
#define stencil_half_store(space, pointer, value) vstore_half_rte(value, 0, (space half *)(pointer))
#endif
#define STENCIL_PRIVATE __private

#if STENCIL_HAS_FMA
STENCIL_INLINE real stencil_mad(real a, real b, real c) { return fma(a, b, c); }
#else
STENCIL_INLINE real stencil_mad(real a, real b, real c) { return a * b + c; }
#endif

#define STENCIL_PASTE(a, b) a##b
#define STENCIL_JOIN(a, b) STENCIL_PASTE(a, b)
#define STENCIL_PRAGMA(text) _Pragma(#text)
#define STENCIL_UNROLLED STENCIL_PRAGMA(unroll)

#if STENCIL_ON_CPU && defined(__clang__)
/* The iterations are independent: run `lanes` of them as one vector. */
#define STENCIL_VECTORISED(lanes) \
    STENCIL_PRAGMA(clang loop vectorize(assume_safety) vectorize_width(lanes) interleave_count(1) unroll(disable))
/* A loop that is short or rare, and not worth the compiler's time. */
#define STENCIL_PLAIN STENCIL_PRAGMA(clang loop vectorize(disable) interleave(disable) unroll(disable))
#else
#define STENCIL_VECTORISED(lanes)
#define STENCIL_PLAIN
#endif

/* A runtime that compiles to portable code first need not know Clang's builtins, so they need a named processor. */
#if STENCIL_ON_CPU && defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define STENCIL_PREFETCH(pointer) __builtin_prefetch((const void *)(size_t)(pointer))
#else
#define STENCIL_PREFETCH(pointer)
#endif

#if STENCIL_ON_CPU && defined(__clang__) && __clang_major__ >= 10
/* As STENCIL_VECTORISED, for any count: the last vector is masked. */
#define STENCIL_MASKED(lanes) STENCIL_VECTORISED(lanes) STENCIL_PRAGMA(clang loop vectorize_predicate(enable))
#else
#define STENCIL_MASKED(lanes) STENCIL_VECTORISED(lanes)
#endif

STENCIL_INLINE stencil_long stencil_min(stencil_long a, stencil_long b) { return a < b ? a : b; }
STENCIL_INLINE stencil_long stencil_max(stencil_long a, stencil_long b) { return a > b ? a : b; }
