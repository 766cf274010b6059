/* The kernels of a species step, fused by hand.
 *
 * `mix` finds what the species of a cell have in common, and `transport` advances them. Or else
 * `transport` also mixes what it has made, for the next step, and is then the whole of a step. */
#ifndef BENCH_SPECIES_STEP_CUH
#define BENCH_SPECIES_STEP_CUH

#include "common/species.h"
#include "handwritten/cuda/steps.cuh"

/* The fields of the state, after the species. */
enum {
    DENSITY = SPECIES,
    PER_DENSITY,
    DIFFUSION,
    REACTION,
    FIELDS
};

/* Fields take turns in strips of one cache line, so that a field's offset is a constant. */
constexpr int strip = 16;

BENCH_FUNCTION int offset_of(int fields, int cells, int i, int j, int k)
{
    return ((k * cells + j) * cells + (i & -strip)) * fields + (i & (strip - 1));
}

struct species_step {
    double *now, *next;
    const double *wind; /* three fields, on the lower faces */
    residual_slots mass;
    int cells;
    double dt, per_spacing;
};

/* Rounded as q / density is, given its rounded reciprocal and no underflow or overflow. */
__device__ __forceinline__ double fraction(double q, double density, double per_density)
{
    const double guess = q * per_density;
    return fma(fma(-guess, density, q), per_density, guess);
}

/* Stores the fields that follow from the species, and returns the density. */
__device__ __forceinline__ double mix_cell(const double (&q)[SPECIES], double *cell)
{
    double density = q[0];
#pragma unroll
    for (int s = 1; s < SPECIES; s++)
        density += q[s];
    const double per_density = 1 / density;
    double enthalpy = 0;
    double capacity = 0;
#pragma unroll
    for (int s = 0; s < SPECIES; s++) {
        const double y = fraction(q[s], density, per_density);
        enthalpy += species_weight(ENTHALPY_SPREAD, s) * y;
        capacity += species_weight(CAPACITY_SPREAD, s) * y;
    }
    const double temperature = enthalpy / capacity;
    cell[DENSITY * strip] = density;
    cell[PER_DENSITY * strip] = per_density;
    cell[DIFFUSION * strip] = DIFFUSIVITY(density, temperature);
    cell[REACTION * strip] = REACTIVITY(temperature);
    return density;
}

constexpr int mix_threads = 128;

__global__ void __launch_bounds__(mix_threads) mix(const species_step step)
{
    begin_step(step.mass);
    const int number = blockIdx.x * mix_threads + threadIdx.x;
    double *cell = step.now + (number & -strip) * FIELDS + (number & (strip - 1));
    double q[SPECIES];
#pragma unroll
    for (int s = 0; s < SPECIES; s++)
        q[s] = cell[s * strip];
    add_block<mix_threads>(mix_cell(q, cell), step.mass.mine);
}

/* What all species share at one of a cell's faces. */
struct species_face {
    const double *beyond;
    double density, per_density; /* of the cell beyond */
    double wind, diffusivity;

    __device__ __forceinline__ void set(const double *neighbour, double speed, double mine)
    {
        beyond = neighbour;
        density = beyond[DENSITY * strip];
        per_density = beyond[PER_DENSITY * strip];
        wind = speed;
        diffusivity = 0.5 * (mine + beyond[DIFFUSION * strip]);
    }

    template <bool Upper>
    __device__ __forceinline__ double flux(int s, double q, double y, double per_spacing) const
    {
        const double q_beyond = beyond[s * strip];
        const double y_beyond = fraction(q_beyond, density, per_density);
        return wind * ((wind > 0) == Upper ? q : q_beyond) -
               diffusivity * (Upper ? y_beyond - y : y - y_beyond) * per_spacing;
    }
};

/* Advances `Count` species of a cell from `first` on, into q. */
template <int Count>
__device__ __forceinline__ void advance_cell(const species_step &step, int i, int j, int k,
                                             int first, double (&q)[Count])
{
    const int n = step.cells;
    const double *cell = step.now + offset_of(FIELDS, n, i, j, k);
#pragma unroll
    for (int s = 0; s < Count; s++) /* these miss the caches, so they all start at once */
        q[s] = cell[(first + s) * strip];

    species_face lower[3];
    species_face upper[3];
    const double diffusivity = cell[DIFFUSION * strip];
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        const int along = axis == 0 ? i : axis == 1 ? j : k;
        const int below = along == 0 ? n - 1 : along - 1;
        const int above = along == n - 1 ? 0 : along + 1;
        const auto at = [&](int fields, int to) {
            return offset_of(fields, n, axis == 0 ? to : i, axis == 1 ? to : j, axis == 2 ? to : k);
        };
        const double *wind = step.wind + axis * strip;
        lower[axis].set(step.now + at(FIELDS, below), wind[at(3, along)], diffusivity);
        upper[axis].set(step.now + at(FIELDS, above), wind[at(3, above)], diffusivity);
    }

    const double density = cell[DENSITY * strip];
    const double per_density = cell[PER_DENSITY * strip];
    const double reactivity = cell[REACTION * strip];
    const double parent =
        Count == SPECIES ? q[Count - 1] : cell[(first + SPECIES - 1) % SPECIES * strip];
    double gained = reactivity * fraction(parent, density, per_density);
#pragma unroll
    for (int s = 0; s < Count; s++) {
        const double y = fraction(q[s], density, per_density);
        const auto inflow = [&](int axis) {
            return (lower[axis].flux<false>(first + s, q[s], y, step.per_spacing) -
                    upper[axis].flux<true>(first + s, q[s], y, step.per_spacing)) *
                   step.per_spacing;
        };
        const double lost = reactivity * y;
        q[s] += step.dt * (inflow(0) + inflow(1) + inflow(2) + (gained - lost));
        gained = lost;
    }
}

/* A block takes X by Y by Z cells, and a thread `Count` species of one. A multiprocessor is to
 * hold `Resident` threads. */
template <int X, int Y, int Z, int Count, int Resident, bool Mixes>
__global__ void __launch_bounds__(X *Y *Z *SPECIES / Count,
                                  Resident / (X * Y * Z * SPECIES / Count))
    transport(const species_step step)
{
    constexpr int tile = X * Y * Z;
    begin_step(step.mass);
    const int i = blockIdx.x * X + threadIdx.x % X;
    const int j = blockIdx.y * Y + threadIdx.x / X % Y;
    const int k = blockIdx.z * Z + threadIdx.x / (X * Y);
    const int first = Count == SPECIES ? 0 : threadIdx.y * Count;
    double q[Count];
    advance_cell(step, i, j, k, first, q);
    double *cell = step.next + offset_of(FIELDS, step.cells, i, j, k);
#pragma unroll
    for (int s = 0; s < Count; s++)
        cell[(first + s) * strip] = q[s];

    if constexpr (Mixes && Count == SPECIES) {
        add_block<tile>(mix_cell(q, cell), step.mass.mine);
    } else if constexpr (Mixes) {
        __shared__ double made[SPECIES][tile];
#pragma unroll
        for (int s = 0; s < Count; s++)
            made[first + s][threadIdx.x] = q[s];
        __syncthreads();
        double density = 0;
        if (first == 0) {
            double all[SPECIES];
#pragma unroll
            for (int s = 0; s < SPECIES; s++)
                all[s] = made[s][threadIdx.x];
            density = mix_cell(all, cell);
        }
        add_block<tile * SPECIES / Count>(density, step.mass.mine);
    }
}

#endif
