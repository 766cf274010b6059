/* A species step on the CPU, fused by hand. */
#ifndef BENCH_SPECIES_SWEEP_H
#define BENCH_SPECIES_SWEEP_H

#include <stdbool.h>
#include <stddef.h>

enum {
    SPECIES_SWEEP_MULTIPLE = 8 /* of the cells on an axis */
};

typedef struct species_sweep {
    int cells;
    const double *now, *wind;
    double *next;
    int block_rows; /* that are marched along z together */
    bool streams;   /* stores past the cache */
} species_sweep;

/* The place of a value in an array of `fields`: the species, or the wind along the three axes. */
size_t species_offset(size_t cells, size_t fields, size_t row, size_t i, size_t field);

/* In doubles, for each thread. */
size_t species_scratch_size(size_t cells);

/* Advances the planes from `first` up to `end`, and returns the mass that they had. */
double species_advance(const species_sweep *sweep, void *scratch, int first, int end);

#endif
