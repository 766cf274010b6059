/** @file
 * The plain types that host code, kernels and patch functions share. */
#ifndef SELVEDGE_CORE_H
#define SELVEDGE_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** The version of these headers. */
#define SLV_VERSION "0.2.0"

/** @cond */
#define SLV_API __attribute__((visibility("default")))
#define SLV_PRINTF(at) __attribute__((format(printf, (at), (at) + 1)))
/** @endcond */

#ifdef __cplusplus
#define SLV_BEGIN_C extern "C" {
#define SLV_END_C }
#else
/** Opens declarations with C linkage, in a header that C and C++ share. */
#define SLV_BEGIN_C
/** Closes them. */
#define SLV_END_C
#endif

#ifdef __CUDACC__
#define SLV_FUNCTION static __host__ __device__ __forceinline__
#elif !defined(__OPTIMIZE__) || defined(__SANITIZE_ADDRESS__)
/** Marks a helper that kernels call, so that it is built wherever they are. */
#define SLV_FUNCTION static inline /* such builds would take minutes over the copies */
#else
#define SLV_FUNCTION static inline __attribute__((always_inline))
#endif

/** The ranks, threads and device of a program, and all that it has declared. */
typedef struct slv_runtime slv_runtime;
/** A structured grid, with its refined levels if it has any. */
typedef struct slv_grid slv_grid;
/** A variable, which has a value at each point of a grid or for each particle. */
typedef struct slv_var slv_var;
/** One double that all ranks know: a parameter or a reduction. */
typedef struct slv_scalar slv_scalar;
/** Tasks that run together, in the order that their uses imply. */
typedef struct slv_graph slv_graph;
/** What SLV_KERNEL defines. */
typedef struct slv_kernel slv_kernel;

/** The outcome of a call. slv_failure_message has the details. */
typedef enum slv_status {
    SLV_OK,          /**< no failure */
    SLV_ANSWERED,    /**< a flag such as --help or --dry-run was answered; nothing is left to do */
    SLV_BAD_INPUT,   /**< a flag, a file or a declaration */
    SLV_NO_MEMORY,   /**< on the host or on the GPU */
    SLV_TASK_FAILED, /**< a patch function or a callback returned a failure */
    SLV_NOT_FINITE,  /**< a reduction came out as NaN, or the time step is unusable */
    SLV_NOT_CONVERGED, /**< a repeated graph ran out of passes */
    SLV_DEVICE_FAILED, /**< the GPU is missing or reported an error */
    SLV_SYSTEM_FAILED, /**< MPI, threads or the file system */
    SLV_STOPPED        /**< from slv_run, after an earlier run stopped early; it does not stick */
} slv_status;

/** What a variable holds. */
typedef enum slv_type {
    SLV_DOUBLE, /**< the default */
    SLV_FLOAT,  /**< `float` */
    SLV_INT     /**< `int` */
} slv_type;

/** How the terms of a reduction are combined. A NaN term makes any of them NaN. */
typedef enum slv_reduction {
    SLV_NO_REDUCTION, /**< a parameter */
    SLV_REDUCE_SUM,   /**< their sum */
    SLV_REDUCE_MIN,   /**< the least */
    SLV_REDUCE_MAX    /**< the greatest */
} slv_reduction;

/** The indices from lo up to, but not including, hi. */
typedef struct slv_box {
    int lo[3]; /**< the first index along x, y and z */
    int hi[3]; /**< one past the last */
} slv_box;

/** Distances in elements. Along x it is 1. */
typedef struct slv_strides {
    int64_t row;       /**< along y */
    int64_t plane;     /**< along z */
    int64_t component; /**< from one component to the next */
} slv_strides;

/** A window on a variable, indexed globally: see slv_offset. */
typedef struct slv_view {
    void *data;          /**< elements of the variable's type */
    int64_t origin;      /**< where point (0, 0, 0) would lie in `data` */
    slv_strides strides; /**< from a point to its neighbours */

    /* The rest is the runtime's. */
    /** @cond */
    int64_t ahead; /* from a point to data that a sweep will soon need first; for prefetching */
    signed char finer[4]; /* one is spare: with a gap here, nvcc makes slower loops */
    int components;       /* for a kernel that takes any number */
    union {
        struct slv_rows *rows;
        struct slv_scatter *scatter;
    };
    /** @endcond */
} slv_view;

/** Where the points of a task lie: see slv_position. */
typedef struct slv_geometry {
    double lower[3];       /**< the grid's lower corner */
    double spacing[3];     /**< the width of a cell */
    double shift[3];       /**< 0.5 where the points are cell centres, and 0 on nodes and faces */
    double per_spacing[3]; /**< 1 / spacing */
    int cells[3];          /**< between the walls, on this level */
} slv_geometry;

/** The element of view->data that holds component 0 of point (i, j, k). */
SLV_FUNCTION int64_t slv_offset(const slv_view *view, int i, int j, int k)
{
    return view->origin + i + j * view->strides.row + k * view->strides.plane;
}

/** The coordinate of the points with this index along an axis. */
SLV_FUNCTION double slv_position(const slv_geometry *geometry, int axis, int index)
{
    return geometry->lower[axis] + geometry->spacing[axis] * (index + geometry->shift[axis]);
}

#endif
