/* How every kernel spells its signature, address spaces, thread indices, arithmetic type and loop hints. The same text
 * is OpenCL C, or with STENCIL_DIALECT it is CUDA or HIP. */

#if STENCIL_DIALECT
#ifdef __clang__
/* Schedules must agree to the bit, so the compiler may not choose what to fuse. Kernels say it with stencil_mad. */
#pragma clang fp contract(off)
#pragma clang diagnostic ignored "-Wc++11-narrowing"
#pragma clang diagnostic ignored "-Wunused-function"
#elif defined(__NVCC__) || defined(__CUDACC_RTC__)
/* Narrowing in braces, constant conditions, and parts of the text that this kernel does not use. */
#pragma nv_diag_suppress 2361, 177, 550, 174, 186, 20208
#endif
typedef long long stencil_long;
/* OpenCL C has these without a header, so the user's code may hold them. */
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef decltype(sizeof 0) size_t;
#ifndef FLT_MAX
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
#endif
#ifndef INT_MAX
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#endif
#define restrict __restrict__
#define STENCIL_GLOBAL
#define STENCIL_LOCAL
#define STENCIL_PRIVATE
#define STENCIL_CONSTANT static STENCIL_DEVICE
#define STENCIL_IN_TABLE const
#define STENCIL_INLINE static STENCIL_DEVICE inline __attribute__((always_inline))
#define STENCIL_OUTLINE static STENCIL_DEVICE __attribute__((noinline))
#define STENCIL_KERNEL extern "C" STENCIL_ENTRY void
#define STENCIL_GROUP_KERNEL(x, y) STENCIL_KERNEL STENCIL_BOUNDS((x) * (y))
#define stencil_thread(axis) (stencil_group(axis) * stencil_group_size(axis) + stencil_thread_in_group(axis))
#endif

#if STENCIL_DIALECT == 1 /* CUDA */
#define STENCIL_DEVICE __device__
#define STENCIL_ENTRY __global__
/* Room for 16 warps, which is what the planner counts on. Left to itself, the assembler takes more registers or spills.
 */
#define STENCIL_BOUNDS(items) __launch_bounds__(items, (items) < 32 ? 16 : 512 / (items))
#define STENCIL_LOCAL_ARRAY __shared__
#define stencil_along_axis(vector, axis) ((stencil_long)((axis) == 0 ? vector.x : (axis) == 1 ? vector.y : vector.z))
#define stencil_thread_in_group(axis) stencil_along_axis(threadIdx, axis)
/* Only x may have over 65535 groups. For a launch with more along another axis, the two change places. */
#ifdef STENCIL_LONG_AXIS
#define stencil_grid_axis(axis) ((axis) == STENCIL_LONG_AXIS ? 0 : (axis) == 0 ? STENCIL_LONG_AXIS : (axis))
#else
#define stencil_grid_axis(axis) (axis)
#endif
#define stencil_group(axis) stencil_along_axis(blockIdx, stencil_grid_axis(axis))
#define stencil_group_count(axis) stencil_along_axis(gridDim, stencil_grid_axis(axis))
#define stencil_group_size(axis) stencil_along_axis(blockDim, axis)
#define stencil_barrier() __syncthreads()
#define stencil_global_barrier() __syncthreads()
#define stencil_popcount __popc
#define stencil_float_bits __float_as_int
#define stencil_driver(name) name
#define STENCIL_DECLARE(name, parameters)
#ifndef INFINITY /* NVRTC has no math.h. */
#define INFINITY __INFINITY__
#define NAN __NAN__
#endif
#elif STENCIL_DIALECT == 2 /* HIP */
/* These need none of HIP's headers. The maths is that of ROCm's device library, which hipcc links. */
#define STENCIL_DEVICE __attribute__((device))
#define STENCIL_ENTRY __attribute__((global))
#define STENCIL_BOUNDS(items) __attribute__((amdgpu_flat_work_group_size(1, items)))
#define STENCIL_LOCAL_ARRAY __attribute__((shared))
#define stencil_along_axis(name, axis) ((stencil_long)((axis) == 0 ? name##x() : (axis) == 1 ? name##y() : name##z()))
#define stencil_thread_in_group(axis) stencil_along_axis(__builtin_amdgcn_workitem_id_, axis)
#define stencil_group(axis) stencil_along_axis(__builtin_amdgcn_workgroup_id_, axis)
#define stencil_group_size(axis) stencil_along_axis(__builtin_amdgcn_workgroup_size_, axis)
#define stencil_barrier() \
    (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), \
     __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
#define stencil_popcount __builtin_popcount
#define stencil_driver(name) STENCIL_JOIN(__ocml_##name##_f, STENCIL_REAL_BITS)
#define STENCIL_DECLARE(name, parameters) extern "C" STENCIL_DEVICE real stencil_driver(name) parameters;
#ifndef INFINITY
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#endif
#else
#ifdef __clang__
#pragma clang diagnostic ignored "-Weverything"
#endif
/* Schedules must agree to the bit, so the compiler may not choose what to fuse. Kernels say it with stencil_mad. */
#pragma OPENCL FP_CONTRACT OFF
#if STENCIL_HAS_FLOAT64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
typedef long stencil_long;
#define STENCIL_KERNEL __kernel void
#define STENCIL_GROUP_KERNEL(x, y) __kernel __attribute__((reqd_work_group_size(x, y, 1))) void
#define STENCIL_GLOBAL __global
#define STENCIL_LOCAL __local       /* Where a pointer points. */
#define STENCIL_LOCAL_ARRAY __local /* Where a variable lives. */
#define STENCIL_PRIVATE __private
#define STENCIL_CONSTANT __constant       /* A table outside any function. */
#define STENCIL_IN_TABLE const __constant /* Where a pointer points. */
#define STENCIL_INLINE static inline __attribute__((always_inline))
#define STENCIL_OUTLINE static __attribute__((noinline))
#define stencil_thread(axis) ((stencil_long)get_global_id(axis))
#define stencil_thread_in_group(axis) ((stencil_long)get_local_id(axis))
#define stencil_group(axis) ((stencil_long)get_group_id(axis))
#define stencil_group_size(axis) ((stencil_long)get_local_size(axis))
#define stencil_barrier() barrier(CLK_LOCAL_MEM_FENCE)
#define stencil_group_count(axis) ((stencil_long)get_num_groups(axis))
#define stencil_global_barrier() barrier(CLK_GLOBAL_MEM_FENCE)
#define stencil_popcount popcount
#define stencil_float_bits as_int
/* The driver's maths function of that name, and what must come before its use. */
#define stencil_driver(name) name
#define STENCIL_DECLARE(name, parameters)
#endif

#define STENCIL_PASTE(a, b) a##b
#define STENCIL_JOIN(a, b) STENCIL_PASTE(a, b)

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
typedef unsigned char stencil_byte;

#if STENCIL_DIALECT && !defined(__NVCC__) && !defined(__CUDACC_RTC__)
typedef _Float16 stencil_half;
#define stencil_half_load(space, pointer) ((float)*(pointer))
#define stencil_half_store(space, pointer, value) (*(pointer) = (stencil_half)(value))
#else
/* A float16 is kept as its bits. Clang's own conversions become vector instructions, where PoCL's are slow calls. */
typedef unsigned short stencil_half;
#if STENCIL_DIALECT
STENCIL_INLINE float stencil_widen(stencil_half bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}
STENCIL_INLINE stencil_half stencil_narrow(float value) {
    stencil_half bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}
#define stencil_half_load(space, pointer) stencil_widen(*(pointer))
#define stencil_half_store(space, pointer, value) (*(pointer) = stencil_narrow(value))
#elif defined(__clang__) && __clang_major__ >= 7 && STENCIL_ON_CPU && (defined(__F16C__) || defined(__aarch64__))
#define stencil_half_load(space, pointer) __builtin_load_halff((space const half *)(pointer))
#define stencil_half_store(space, pointer, value) __builtin_store_halff(value, (space half *)(pointer))
#else
#define stencil_half_load(space, pointer) vload_half(0, (space const half *)(pointer))
#define stencil_half_store(space, pointer, value) vstore_half_rte(value, 0, (space half *)(pointer))
#endif
#endif

STENCIL_DECLARE(fma, (real, real, real))
STENCIL_DECLARE(fabs, (real))
#if STENCIL_HAS_FMA
STENCIL_INLINE real stencil_mad(real a, real b, real c) { return stencil_driver(fma)(a, b, c); }
#else
STENCIL_INLINE real stencil_mad(real a, real b, real c) { return a * b + c; }
#endif

#define STENCIL_PRAGMA(text) _Pragma(#text)

/* At the start of a block, this fuses each product that is added in the same expression. Clang decides that from the
 * text alone, so schedules still agree. A GPU's assembler would choose for itself. */
#if STENCIL_FUSES_TEXT && defined(__clang__) && __clang_major__ >= 10 && (defined(__FMA__) || defined(__aarch64__))
#define STENCIL_FUSING STENCIL_PRAGMA(clang fp contract(on))
#else
#define STENCIL_FUSING
#endif
STENCIL_INLINE real stencil_unfused(real product) { return product; }

#define STENCIL_UNROLLED STENCIL_PRAGMA(unroll)

/* Oclgrind, which compiles to portable code as Intel's runtime does, gets vectors of conditions wrong. */
#if STENCIL_ON_CPU && defined(__clang__) && (!defined(__SPIR__) || defined(cl_intel_vec_len_hint))
#define STENCIL_HINTS 1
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
/* Only as far as the second cache. */
#define STENCIL_PREFETCH_FAR(pointer) __builtin_prefetch((const void *)(size_t)(pointer), 0, 2)
/* Makes the compiler forget how a pointer came about. */
#define STENCIL_HIDE(pointer) __asm__("" : "+r"(pointer))
#else
#define STENCIL_HIDE(pointer)
#define STENCIL_PREFETCH(pointer)
#define STENCIL_PREFETCH_FAR(pointer)
#endif

#if defined(STENCIL_HINTS) && __clang_major__ >= 10
/* As STENCIL_VECTORISED, for any count: the last vector is masked. */
#define STENCIL_MASKED(lanes) STENCIL_VECTORISED(lanes) STENCIL_PRAGMA(clang loop vectorize_predicate(enable))
#else
#define STENCIL_MASKED(lanes) STENCIL_VECTORISED(lanes)
#endif

/* The same for a loop of many vectors. Without registers for masks, every vector would pay several times over for the
 * last one's, so the cells that are left go singly. */
#ifdef __AVX512F__
#define STENCIL_LONG(lanes) STENCIL_MASKED(lanes)
#else
#define STENCIL_LONG(lanes) STENCIL_VECTORISED(lanes)
#endif

STENCIL_INLINE stencil_long stencil_min(stencil_long a, stencil_long b) { return a < b ? a : b; }
STENCIL_INLINE stencil_long stencil_max(stencil_long a, stencil_long b) { return a > b ? a : b; }
