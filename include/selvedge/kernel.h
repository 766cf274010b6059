/** @file
 * Kernels: task bodies that say what happens at one point.
 *
 *     SLV_KERNEL(smooth, SLV_IN(double, u), SLV_OUT(double, next), SLV_MAX(change))
 *     {
 *         *next = (SLV_AT(u, -1, 0, 0) + SLV_AT(u, 1, 0, 0)) / 2;
 *         *change = fabs(*next - *u);
 *     }
 *
 * Kernels live in a file of their own, which the CMake function selvedge_add_kernels builds for
 * the CPU and, as CUDA C++, for the GPU. Host code declares one as `extern const slv_kernel
 * smooth;` and lists a task's uses in the order of its arguments.
 *
 * On both devices, the functions of math.h and abs follow their arguments' types as they do in
 * C++: sqrt of a float is a float, and abs of a double is a double. In fmin and fmax a NaN loses to
 * a number, and -0 is less than +0. docs/guides/kernels.md says how to make kernels fast.
 */
#ifndef SELVEDGE_KERNEL_H
#define SELVEDGE_KERNEL_H

#include <selvedge/core.h>

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "Kernels need -fno-fast-math, or reproducible sums would be wrong and NaNs go unseen"
#endif

#ifdef __CUDACC__
#include <selvedge/detail/gpu_particle_loop.cuh>
#else
#include <selvedge/detail/cpu_particle_loop.h>
#endif

#include <selvedge/detail/math.h>
#include <selvedge/detail/signature.h>

/** Defines a kernel with 1 to 32 arguments. The body follows in braces. */
#define SLV_KERNEL(name, ...) SLV_VERDICT_(name, __VA_ARGS__)(SLV_LOOP_, name, __VA_ARGS__)

/** The same for a kernel over particles. Its point is the cell that holds the particle. An SLV_IN
 *  is a variable of the grid or of the particles, and an output is one of the particles. */
#define SLV_PARTICLE_KERNEL(name, ...) \
    SLV_VERDICT_(name, __VA_ARGS__)(SLV_PARTICLE_LOOP_, name, __VA_ARGS__)

/** A variable that is read; `type` is double, float or int. `*name` is its value at this point. */
#define SLV_IN(type, name) (_IN, type, name, 1)

/** A variable that is computed. Assign to `*name` at every point; it has no earlier value. */
#define SLV_OUT(type, name) (_OUT, type, name, 1)

/** A variable that is modified. `*name` holds its value at this point. */
#define SLV_INOUT(type, name) (_INOUT, type, name, 1)

/** An SLV_IN with `n` components, which are `name[0]` to `name[n - 1]`. */
#define SLV_IN_N(type, name, n) (_IN, type, name, n)
/** An SLV_OUT with `n` components. */
#define SLV_OUT_N(type, name, n) (_OUT, type, name, n)
/** An SLV_INOUT with `n` components. */
#define SLV_INOUT_N(type, name, n) (_INOUT, type, name, n)

/** An input that may lie on a finer or coarser grid. For point i of the task, `*name` is point
 *  ratio * i of a finer variable, and point i / ratio of a coarser one. Offsets and ghosts count
 *  the variable's own points from there, and a cell also reaches the finer cells under it. */
#define SLV_IN_ACROSS(type, name) (_IN, type, name, -1)
/** The same with `n` components. */
#define SLV_IN_ACROSS_N(type, name, n) (_IN, type, name, -(n))

/** A variable that is scattered into. `name` is an slv_target, for slv_add. */
#define SLV_SCATTER(type, name) (_SCATTER, type, name, 1)
/** The same with `n` components. */
#define SLV_SCATTER_N(type, name, n) (_SCATTER, type, name, n)

/** An input with any number of components, such as a family. SLV_AT_N reads them, and `*name` is
 *  only the first. */
#define SLV_IN_ANY(type, name) (_IN, type, name, SLV_ANY_)
/** The same for a variable that is scattered into. */
#define SLV_SCATTER_ANY(type, name) (_SCATTER, type, name, SLV_ANY_)

/** An input with 1 to `most` components, as an array. Each point has room for `most`. */
#define SLV_IN_UP_TO(type, name, most) (_IN, type, name, SLV_ANY_ + (most))
/** The same for a variable that is computed. */
#define SLV_OUT_UP_TO(type, name, most) (_OUT, type, name, SLV_ANY_ + (most))
/** The same for a variable that is modified. */
#define SLV_INOUT_UP_TO(type, name, most) (_INOUT, type, name, SLV_ANY_ + (most))

/** How many components a variable has that is read, written or scattered into. */
#define SLV_COUNT(name) name##_count_

/** A sum. Assign this point's term to the double `*name`, or leave it alone for none. */
#define SLV_SUM(name) (_TERM, double, name, SLV_REDUCE_SUM)
/** The same for a minimum. */
#define SLV_MIN(name) (_TERM, double, name, SLV_REDUCE_MIN)
/** The same for a maximum. */
#define SLV_MAX(name) (_TERM, double, name, SLV_REDUCE_MAX)

/** A scalar that is read. `name` is a double. */
#define SLV_SCALAR(name) (_SCALAR, double, name, 1)

/** The data of slv_constant. `name` is a `type`, which may be a struct. The first that is an int
 *  may be an axis: the CPU's loop is also compiled for its values 0, 1 and 2. */
#define SLV_CONSTANT(type, name) (_CONSTANT, type, name, 1)

/** The data of slv_constant as an array of any length, such as an equation of state. `name` is a
 *  `const type *`, and nothing checks its indices. */
#define SLV_TABLE(type, name) (_CONSTANT, type, name, 0)

/** An input at an offset from this point, within the ghosts that the task declares. An offset
 *  along an axis that the grid lacks counts as 0. */
#define SLV_AT(name, di, dj, dk) SLV_AT_N(name, di, dj, dk, 0)

/** The same for one component. */
#define SLV_AT_N(name, di, dj, dk, c) \
    (name##_point_[slv_step_(name##_steps_, name##_watch_, di, dj, dk, c)])

/** An input `steps` points away along axis 0, 1 or 2. */
#define SLV_ALONG(name, axis, steps) SLV_ALONG_N(name, axis, steps, 0)
/** The same for one component. */
#define SLV_ALONG_N(name, axis, steps, c) \
    SLV_AT_N(name, ((axis) == 0) * (steps), ((axis) == 1) * (steps), ((axis) == 2) * (steps), c)

/** Hands an input to an SLV_FUNCTION, so that SLV_AT works there:
 *
 *     SLV_FUNCTION double slope(SLV_IN_PARAMETER(double, u)) { return SLV_AT(u, 1, 0, 0) - *u; }
 *     ... slope(SLV_IN_ARGUMENT(pressure)) ...
 */
#define SLV_IN_PARAMETER(type, name)                                                     \
    const type *const name SLV_MAY_IDLE_, const type *const name##_point_ SLV_MAY_IDLE_, \
        const slv_steps_across name##_steps_ SLV_MAY_IDLE_,                              \
        const slv_watch *const name##_watch_ SLV_MAY_IDLE_, SLV_COUNT_PARAMETER_(name)
/** The argument for an SLV_IN_PARAMETER. */
#define SLV_IN_ARGUMENT(name) name, name##_point_, name##_steps_, name##_watch_, name##_count_

/** This point's global index along an axis. It and the next four are those of the point's level,
 *  and work only in a kernel's own body, so pass their values to a helper. */
#define SLV_INDEX(axis) ((axis) == 0 ? slv_i_ : (axis) == 1 ? slv_j_ : slv_k_)
/** This point's coordinate. */
#define SLV_POSITION(axis) slv_position(slv_geometry_, axis, SLV_INDEX(axis))
/** The width of a cell. */
#define SLV_SPACING(axis) (slv_geometry_->spacing[axis])

/** 1 / SLV_SPACING, without a division. */
#define SLV_PER_SPACING(axis) (slv_geometry_->per_spacing[axis])
/** The number of cells between the walls. */
#define SLV_CELLS(axis) (slv_geometry_->cells[axis])

/** In the kernel of a wall across `axis`: the side that it is on, as -1 or 1. */
#define SLV_OUTWARD(axis) (SLV_INDEX(axis) < 0 ? -1 : 1)
/** There too: how far beyond the wall this ghost lies, from 1. */
#define SLV_DEPTH(axis)                     \
    (SLV_INDEX(axis) < 0 ? -SLV_INDEX(axis) \
                         : SLV_INDEX(axis) + 1 - SLV_CELLS(axis) - SLV_ON_WALL_(axis))
#define SLV_ON_WALL_(axis) (slv_geometry_->shift[axis] == 0)

/** There too: one of the wall's reads, at the point that is `n` further in than the grid's last.
 *  That takes n ghosts. */
#define SLV_INSIDE(name, axis, n) SLV_INSIDE_N(name, axis, n, 0)
/** The same for one component. */
#define SLV_INSIDE_N(name, axis, n, c) \
    SLV_ALONG_N(name, axis, SLV_OUTWARD(axis) * (SLV_DEPTH(axis) - 1 + SLV_ON_WALL_(axis) - (n)), c)

#endif
