/* libstencil: grid simulations on any OpenCL or CUDA device. These conventions hold in every header.
 *
 * Axes      A grid has 1 to 3 axes, and every per-axis list gives them in the same order. Arrays are in C order.
 * Units     Cell i sits at origin + i * spacing. Positions are in those units, which are the caller's own.
 * Failures  A call that can fail returns a status and leaves a message for stencil_last_error(). A refused call
 *           changes nothing. After STENCIL_DEVICE_FAILED, values are unspecified but handles can still be released.
 * Handles   They keep what they depend on alive, so release them in any order. Releasing NULL does nothing.
 * Inputs    They are copied during the call and never changed. A solver copies a field again when it is written.
 * Outputs   A call that fails leaves the caller's pointer to a handle as it was, so start that as NULL.
 * Options   Each struct starts with its own size and only ever grows at the end. The STENCIL_ macros fill in the size
 *           and zero the rest. C++ wants their members in the order of declaration.
 * Threads   Contexts and grids may be shared. A solver, with its fields and receivers, takes one thread at a time.
 */
#ifndef STENCIL_STENCIL_H
#define STENCIL_STENCIL_H

#include <stencil/base.h>        /* Failures, arrays and devices. */
#include <stencil/code.h>        /* The user's own stencils, maps and reductions. */
#include <stencil/diagnostics.h> /* Reports that are no failures. */
#include <stencil/field.h>       /* Grids, boundaries and fields. */
#include <stencil/fluid.h>       /* Fluids, by lattice Boltzmann. */
#include <stencil/gradients.h>   /* Derivatives of any solver's steps. */
#include <stencil/heat.h>        /* Heat's steady states, implicit steps and results. */
#include <stencil/imaging.h>     /* Surveys: modelling, migration, gradients and travel times. */
#include <stencil/kernels.h>     /* What was compiled, and the same kernels as CUDA or HIP. */
#include <stencil/render.h>      /* Pictures of fields. */
#include <stencil/shapes.h>      /* Signed distances from triangle meshes. */
#include <stencil/solver.h>      /* Heat and waves, and what every solver can do. */
#include <stencil/split.h>       /* Grids on several devices or ranks. */
#include <stencil/table.h>       /* Grids of numbers in text files. */
#include <stencil/tensor.h>      /* A field's memory, for other libraries to use in place. */
#include <stencil/waves.h>       /* Elastic and electromagnetic waves. */

#endif
