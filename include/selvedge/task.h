/** @file
 * Declaring a task: its body, what it uses, and where it runs. */
#ifndef SELVEDGE_TASK_H
#define SELVEDGE_TASK_H

#include <selvedge/core.h>
#include <selvedge/detail/constant.h>
#include <selvedge/patch.h>

SLV_BEGIN_C

/** The most uses of a task. */
#define SLV_MAX_USES 32
/** The widest reach of a read or a scatter, in points. */
#define SLV_MAX_GHOSTS 64

/** @cond */
typedef enum slv_access {
    SLV_UNUSED,
    SLV_READS_OLD,
    SLV_READS_NEW,
    SLV_COMPUTES,
    SLV_MODIFIES,
    SLV_SCATTERS,
    SLV_REDUCES,
    SLV_READS_CONSTANT
} slv_access;
/** @endcond */

/** One argument of a task's body. Make it with the functions below. Uses are numbered from 0. */
typedef struct slv_use {
    /** @cond */
    slv_access access;
    slv_var *var;
    slv_scalar *scalar;
    int ghosts[3];
    bool corners;
    const void *constant;
    size_t constant_size;
    bool from_zero;
    double resolution;
    slv_number constant_number;
    bool padding_is_zero; /* in the runtime's copy of a constant, which may have none */
    bool own_border;
    slv_var *border;
    int members; /* 0 without slv_each. Once the task is added, how many there are */
    /** @endcond */
} slv_use;

/** Reads the variable as it was before this pass of the graph, up to `ghosts` points away along
 *  one axis at a time.
 *
 *  On an axis where the variable is staggered against the task's points, `ghosts` counts the
 *  points on each side, and 0 counts as 1. So with 0, a cell reads the faces at offsets 0 and 1,
 *  a face the cells at -1 and 0, and an x face the four nearest y faces. */
SLV_API slv_use slv_reads_old(slv_var *var, int ghosts);

/** Reads the variable after the tasks that compute it, wherever they were added, and after the
 *  tasks added before this one that modify it. A task that also modifies it reads a snapshot. */
SLV_API slv_use slv_reads_new(slv_var *var, int ghosts);

/** The same read or scatter, with a ghost width for each axis. */
SLV_API slv_use slv_with_ghosts(slv_use read, int x, int y, int z);

/** The same read, reaching edges and corners too. */
SLV_API slv_use slv_with_corners(slv_use read);

/** The same use of a family, of which the kernel gets one member at a time. A family is a variable
 *  whose components are those of its members, one after another, or a constant that is an array
 *  with an entry for each. The kernel's argument says how large a member is.
 *
 *  On the grid, the task is repeated for each member in turn. A particle gets the member that
 *  slv_particles_member says. All such uses of a task must have equally many members. */
SLV_API slv_use slv_each(slv_use use);

/** Writes every point of the task's region. Several tasks may compute regions that do not overlap;
 *  points that none computes keep their old values. */
SLV_API slv_use slv_computes(slv_var *var);

/** Updates the variable in place, in the order that such tasks were added. It starts from what
 *  the graph computes, or else from the old value. */
SLV_API slv_use slv_modifies(slv_var *var);

/** Contributes to a reduction. Several tasks may; it starts afresh in each pass. */
SLV_API slv_use slv_reduces(slv_scalar *scalar);

/** Reads a scalar. If the graph reduces it, the task waits for the result. */
SLV_API slv_use slv_reads_scalar(slv_scalar *scalar);

/** Reads a scalar as it was before this pass of the graph. */
SLV_API slv_use slv_reads_old_scalar(slv_scalar *scalar);

/** Passes plain data, which is copied when the task is added. A number must have the type that the
 *  kernel declares. */
SLV_API slv_use slv_constant(const void *data, size_t size);

/** @cond */
static inline slv_use slv_with_number_(slv_use constant, slv_number number)
{
    constant.constant_number = number;
    return constant;
}

#ifdef __cplusplus
extern "C++" template <typename Type> slv_use slv_constant(const Type *data, size_t size)
{
    return slv_with_number_(slv_constant((const void *)data, size), SLV_NUMBER_BEHIND_(data));
}
#else
/* The compiler picks out `data`, since the preprocessor would cut a literal at its commas. */
#define slv_constant(...)                       \
    slv_with_number_(slv_constant(__VA_ARGS__), \
                     SLV_NUMBER_BEHIND_(__builtin_choose_expr(1, __VA_ARGS__)))
#endif
/** @endcond */

/** The walls of a grid. */
typedef enum slv_side {
    SLV_X_LOW,     /**< x- */
    SLV_X_HIGH,    /**< x+ */
    SLV_Y_LOW,     /**< y- */
    SLV_Y_HIGH,    /**< y+ */
    SLV_Z_LOW,     /**< z- */
    SLV_Z_HIGH,    /**< z+ */
    SLV_EVERY_WALL /**< for slv_var_set_wall */
} slv_side;

/** "x-" to "z+", or else "all". */
SLV_API const char *slv_side_name(slv_side side);

/** @cond */
typedef enum slv_region_kind {
    SLV_EVERYWHERE,
    SLV_INTERIOR,
    SLV_AT_WALL,
    SLV_IN_BOX,
    SLV_AT_INTERFACE
} slv_region_kind;
/** @endcond */

/** The points that a task covers. Make it with the functions below. */
typedef struct slv_region {
    /** @cond */
    slv_region_kind kind;
    int layers[3]; /**< per axis */
    slv_side side;
    slv_box box;
    bool one_level; /**< see slv_on_level */
    int level;
    struct slv_particles *particles; /**< see slv_near_particles */
    int ghosts;
    /** @endcond */
} slv_region;

/** All but the `layers` points nearest each wall. A periodic axis has no walls. */
SLV_API slv_region slv_interior(int layers);

/** The `layers` points nearest one wall. */
SLV_API slv_region slv_at_wall(slv_side side, int layers);

/** The points in a box. Axes that the grid lacks are ignored. */
SLV_API slv_region slv_in_box(slv_box box);

/** A task's points are those of the first variable that it writes, or else of the first that it
 *  reads or else scatters into; SLV_IN_ACROSS comes last. Give a kernel, or a patch function for
 *  either device or for both. With a GPU in use, a task runs there if it can. */
typedef struct slv_task_desc {
    const char *name; /**< the kernel's by default */

    const slv_kernel *kernel;         /**< runs on either device */
    slv_patch_function *function;     /**< called on worker threads, for many patches at once */
    slv_patch_function *gpu_function; /**< gets device memory, and enqueues on patch->stream */
    void *user;                       /**< for the patch functions */

    /** In the order of the body's arguments. The last place is there to notice one too many. */
    slv_use uses[SLV_MAX_USES + 1];
    slv_region region; /**< all the points by default */

    /** For an SLV_PARTICLE_KERNEL: a read of a scalar, or of an int on cells or on particles. That
     *  many particles are born in all, in each cell or of each parent, and the kernel runs over
     *  them alone. */
    slv_use births;

    bool cpu_only; /**< keeps a kernel off the GPU, whose libm rounds differently */

    /** The patch functions accept any box, and are called on merged patches. That is faster. */
    bool any_box;

    /** gpu_function enqueues the same work whenever it gets the same views, and never waits for
     *  the GPU. It is then recorded once and replayed. */
    bool replayable;

    /** The patch functions give the same bits whenever they are called, and change nothing but what
     *  the task declares. They can then be protected. */
    bool repeatable;

    /** Verifies the task and mends its faults, even without --protect. */
    bool protect;

    /** It is a detail of a library's method, so a restart does not compare it. */
    bool internal;
} slv_task_desc;

SLV_END_C

#endif
