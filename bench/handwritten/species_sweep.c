/* A block of rows marches along z. The fractions of two of its planes, and the last fluxes along y
 * and z, stay in the cache, so each is found once. */
#include "handwritten/species_sweep.h"

#include "common/species.h"
#include "common/vectors.h"

/* The rows that are kept for a row of cells, after its fractions. */
enum {
    DIFFUSION = SPECIES,
    REACTION,
    MIXED_ROWS
};

/* A row of cells. */
typedef struct row {
    const double *q, *wind;
    double *mixed;
} row;

/* A row of faces, and the cells above them. */
typedef struct faces {
    const double *wind, *diffusivity, *q, *y;
} faces;

#if LANES == 8
#define LANES_FROM(n) (n), (n) + 1, (n) + 2, (n) + 3, (n) + 4, (n) + 5, (n) + 6, (n) + 7
#elif LANES == 4
#define LANES_FROM(n) (n), (n) + 1, (n) + 2, (n) + 3
#else
#define LANES_FROM(n) (n), (n) + 1
#endif

/* The vector that starts at lane n of a, and goes on into b. */
#ifdef __clang__
#define STRADDLE(a, b, n) __builtin_shufflevector(a, b, LANES_FROM(n))
#else
#define STRADDLE(a, b, n) __builtin_shuffle(a, b, (mask){LANES_FROM(n)})
#endif

/* Unlike memcpy, this cannot change a pointer or a count. */
BENCH_FUNCTION void store(double *to, vector value)
{
    *(vector *)to = value;
}

/* Rounded as q / density is, given its rounded reciprocal and no underflow or overflow. */
BENCH_FUNCTION vector fraction(vector q, vector density, vector per_density)
{
#if LANES == 8
    const vector guess = q * per_density;
    return _mm512_fmadd_pd(_mm512_fnmadd_pd(guess, density, q), per_density, guess);
#elif LANES == 4 && defined(__FMA__)
    const vector guess = q * per_density;
    return _mm256_fmadd_pd(_mm256_fnmadd_pd(guess, density, q), per_density, guess);
#else
    (void)per_density;
    return q / density;
#endif
}

/* Returns the row's mass. */
static double mix_row(row cells, ptrdiff_t n)
{
    vector mass = {0};
    for (ptrdiff_t i = 0; i < n; i += LANES) {
        vector density = load(cells.q + i);
#pragma GCC unroll 16
        for (int s = 1; s < SPECIES; s++)
            density += load(cells.q + s * n + i);
        store(cells.mixed + DIFFUSION * n + i, density);
        store(cells.mixed + REACTION * n + i, 1 / density);
        mass += density;
    }
    /* In one loop, the chain of sums and divisions would be too long to overlap with the next. */
    for (ptrdiff_t i = 0; i < n; i += LANES) {
        const vector density = load(cells.mixed + DIFFUSION * n + i);
        const vector per_density = load(cells.mixed + REACTION * n + i);
        vector enthalpy = {0};
        vector capacity = {0};
#pragma GCC unroll 16
        for (int s = 0; s < SPECIES; s++) {
            const vector y = fraction(load(cells.q + s * n + i), density, per_density);
            store(cells.mixed + s * n + i, y);
            enthalpy += species_weight(ENTHALPY_SPREAD, s) * y;
            capacity += species_weight(CAPACITY_SPREAD, s) * y;
        }
        store(cells.mixed + REACTION * n + i, enthalpy / capacity);
    }
    for (ptrdiff_t i = 0; i < n; i += LANES) {
        const vector density = load(cells.mixed + DIFFUSION * n + i);
        const vector temperature = load(cells.mixed + REACTION * n + i);
        store(cells.mixed + DIFFUSION * n + i, DIFFUSIVITY(density, temperature));
        store(cells.mixed + REACTION * n + i, REACTIVITY(temperature));
    }
    return sum_of_lanes(mass);
}

BENCH_FUNCTION vector flux(vector wind, vector diffusivity, vector q_below, vector q_above,
                           vector y_rise, double per_spacing)
{
    const mask blows_up = (mask)(wind > 0);
    const vector upwind = (vector)((blows_up & (mask)q_below) | (~blows_up & (mask)q_above));
    return wind * upwind - diffusivity * y_rise * per_spacing;
}

/* Through faces across y or z. `at` is i in the row of a species. */
BENCH_FUNCTION vector flux_across(faces up, ptrdiff_t i, ptrdiff_t at, vector q, vector y,
                                  double per_spacing)
{
    return flux(load(up.wind + i), load(up.diffusivity + i), q, load(up.q + at),
                load(up.y + at) - y, per_spacing);
}

/* Through the faces along x that are below the cells with q and y. */
BENCH_FUNCTION vector flux_along(faces x, ptrdiff_t i, vector q_before, vector q, vector y_before,
                                 vector y, double per_spacing)
{
    return flux(load(x.wind + i), load(x.diffusivity + i), STRADDLE(q_before, q, LANES - 1), q,
                y - STRADDLE(y_before, y, LANES - 1), per_spacing);
}

/* The faces on an axis below the cells of `above`, which along x is `below` too. */
BENCH_FUNCTION faces faces_between(row below, row above, int axis, ptrdiff_t n, double *diffusivity)
{
    const double *lower = below.mixed + DIFFUSION * n;
    const double *upper = above.mixed + DIFFUSION * n;
    vector before = load(lower + n - LANES);
    for (ptrdiff_t i = 0; i < n; i += LANES) {
        const vector here = load(lower + i);
        const vector behind = axis == 0 ? STRADDLE(before, here, LANES - 1) : here;
        store(diffusivity + i, 0.5 * (behind + load(upper + i)));
        before = here;
    }
    return (faces){above.wind + axis * n, diffusivity, above.q, above.mixed};
}

typedef struct block {
    species_sweep sweep;
    int first_row, rows;
    double per_spacing, dt;
    double *diffusivities; /* a row for each axis */
    double *y_fluxes;      /* into the next row */
    double *z_fluxes;      /* into the next plane */
    double *mixed;         /* two planes, with a row beyond each side */
} block;

size_t species_scratch_size(int cells)
{
    const size_t n = cells;
    return n * (3 + SPECIES + SPECIES * n + 2 * (n + 2) * MIXED_ROWS);
}

/* j counts from the block's first row. */
BENCH_FUNCTION row row_at(const block *it, int j, int k)
{
    const int n = it->sweep.cells;
    const ptrdiff_t first = ((ptrdiff_t)((k + n) % n) * n + (it->first_row + j + n) % n) * n;
    const ptrdiff_t slot = (k & 1) * (it->rows + 2) + j + 1;
    return (row){it->sweep.now + first * SPECIES, it->sweep.wind + first * 3,
                 it->mixed + slot * MIXED_ROWS * n};
}

static void start_fluxes(const block *it, row below, row above, int axis, double *fluxes)
{
    const ptrdiff_t n = it->sweep.cells;
    const faces up = faces_between(below, above, axis, n, it->diffusivities);
    for (ptrdiff_t start = 0; start < SPECIES * n; start += n)
        for (ptrdiff_t i = 0, at = start; i < n; i += LANES, at += LANES)
            store(fluxes + at, flux_across(up, i, at, load(below.q + at), load(below.mixed + at),
                                           it->per_spacing));
}

BENCH_FUNCTION void advance_row(const block *it, int j, int k, ptrdiff_t n, bool streams)
{
    const double per_spacing = it->per_spacing;
    const double dt = it->dt;
    const row here = row_at(it, j, k);
    const faces x = faces_between(here, here, 0, n, it->diffusivities);
    const faces north = faces_between(here, row_at(it, j + 1, k), 1, n, it->diffusivities + n);
    const faces up = faces_between(here, row_at(it, j, k + 1), 2, n, it->diffusivities + 2 * n);
    const double *soon = (j + 1 < it->rows ? row_at(it, j + 1, k + 1) : row_at(it, 0, k + 2)).q;
    double *y_fluxes = it->y_fluxes;
    double *z_fluxes = it->z_fluxes + j * n * SPECIES;
    double *next = it->sweep.next + (here.q - it->sweep.now);
    for (int s = 0; s < SPECIES; s++) {
        const ptrdiff_t start = s * n;
        const double *parent = here.mixed + (s + SPECIES - 1) % SPECIES * n;
        vector q = load(here.q + start);
        vector y = load(here.mixed + start);
        vector west = flux_along(x, 0, load(here.q + start + n - LANES), q,
                                 load(here.mixed + start + n - LANES), y, per_spacing);
        for (ptrdiff_t i = 0; i < n; i += LANES) {
            const ptrdiff_t at = start + i;
            const ptrdiff_t on = i + LANES < n ? i + LANES : 0;
            const vector q_on = load(here.q + start + on);
            const vector y_on = load(here.mixed + start + on);
            const vector west_on = flux_along(x, on, q, q_on, y, y_on, per_spacing);
            const vector y_flux = flux_across(north, i, at, q, y, per_spacing);
            const vector z_flux = flux_across(up, i, at, q, y, per_spacing);
            const vector reactivity = load(here.mixed + REACTION * n + i);
            const vector rate = (west - STRADDLE(west, west_on, 1)) * per_spacing +
                                (load(y_fluxes + at) - y_flux) * per_spacing +
                                (load(z_fluxes + at) - z_flux) * per_spacing +
                                (reactivity * load(parent + i) - reactivity * y);
            const vector advanced = q + dt * rate;
            store(y_fluxes + at, y_flux);
            store(z_fluxes + at, z_flux);
            if (streams)
                STREAM(next + at, advanced);
            else
                store(next + at, advanced);
            __builtin_prefetch(soon + at, 0, 2);
            q = q_on;
            y = y_on;
            west = west_on;
        }
    }
}

/* Returns the mass of the next plane, which it mixes. */
static double advance_plane(const block *it, int k)
{
    const int n = it->sweep.cells;
    mix_row(row_at(it, -1, k), n);
    mix_row(row_at(it, it->rows, k), n);
    start_fluxes(it, row_at(it, -1, k), row_at(it, 0, k), 1, it->y_fluxes);
    double mass = 0;
    for (int j = 0; j < it->rows; j++) {
        mass += mix_row(row_at(it, j, k + 1), n);
        if (it->sweep.streams)
            advance_row(it, j, k, n, true);
        else
            advance_row(it, j, k, n, false);
    }
    return mass;
}

static double advance_block(const block *it, int first, int end)
{
    const ptrdiff_t n = it->sweep.cells;
    double mass = 0;
    double of_plane = 0;
    for (int j = 0; j < it->rows; j++) {
        const row below = row_at(it, j, first - 1);
        const row above = row_at(it, j, first);
        mix_row(below, n);
        of_plane += mix_row(above, n);
        start_fluxes(it, below, above, 2, it->z_fluxes + j * n * SPECIES);
    }
    for (int k = first; k < end; k++) {
        mass += of_plane;
        of_plane = advance_plane(it, k);
    }
    return mass;
}

double species_advance(const species_sweep *sweep, double *scratch, int first, int end)
{
    const int n = sweep->cells;
    block it = {.sweep = *sweep, .per_spacing = 1 / (1.0 / n), .dt = species_dt(n)};
    it.diffusivities = scratch;
    it.y_fluxes = it.diffusivities + (ptrdiff_t)3 * n;
    it.z_fluxes = it.y_fluxes + (ptrdiff_t)SPECIES * n;
    double mass = 0;
    for (; it.first_row < n; it.first_row += it.rows) {
        it.rows = n - it.first_row < sweep->block_rows ? n - it.first_row : sweep->block_rows;
        it.mixed = it.z_fluxes + (ptrdiff_t)SPECIES * n * it.rows;
        mass += advance_block(&it, first, end);
    }
    end_streaming();
    return mass;
}
