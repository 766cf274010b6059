/* What runs between a collective's start and its wait: computation, and perhaps a copy.
 *
 * Computation visits the elements of an array, round and round, with some multiply-adds at each.
 * Its amount is fixed beforehand, so that it takes longer if the collective slows it down. */
#ifndef BENCH_WORK_H
#define BENCH_WORK_H

#include <stdbool.h>
#include <stdint.h>

typedef enum copy_direction {
    NO_COPY,
    COPY_TO_DEVICE,
    COPY_TO_HOST
} copy_direction;

typedef struct work {
    bool on_cpu;
    bool on_gpu;
    int64_t size;  /* of the array, in doubles */
    int intensity; /* multiply-adds for each visit */
    int slices;    /* the host's time is cut into, for tests between them */
    copy_direction copy;
    int64_t copy_bytes;

    double *cpu_array;
    double *gpu_array;
    void *copy_ends[2]; /* from, and to */
    int64_t position;
    int64_t cpu_visits; /* in a slice */
    int64_t gpu_visits;
    double slice_seconds;
} work;

/* The caller has set the first seven fields. */
void work_open(work *it);
void work_close(work *it);

/* Sets the amount so that each device takes this long, or as little as it can. Collective. */
void work_fit(work *it, double seconds);

void work_begin(work *it);
void work_slice(work *it);
void work_end(const work *it);

void work_begin_copy(const work *it);
void work_end_copy(const work *it);

#endif
