/* A block of rows marches along z. The fractions of two of its planes, and the last flux along each
 * axis, stay in the cache, so each is found once.
 *
 * A row is cut into a part for each lane, and a pack holds a cell of every part. Neighbours along x
 * are then whole packs, as they are along y and z. */
#include "handwritten/species_sweep.h"

#include "common/memory.h"
#include "common/species.h"
#include "common/vectors.h"

typedef struct per_species {
    vector of[SPECIES];
} per_species;

typedef struct per_axis {
    vector along[3];
} per_axis;

typedef struct mixture {
    vector y[SPECIES];
    vector diffusivity, reactivity;
} mixture;

/* A pack, and the rest of its row. */
typedef struct packs {
    const per_species *q;
    const per_axis *wind; /* on the lower faces */
    mixture *mixed;
} packs;

typedef struct pack_copy {
    per_species q;
    per_axis wind;
    mixture mixed;
} pack_copy;

/* What all species share at the faces below a pack. */
typedef struct faces {
    packs above;
    vector wind, diffusivity;
    mask blows_up;
} faces;

typedef struct block {
    species_sweep sweep;
    int first_row, rows;
    ptrdiff_t width; /* in packs */
    double per_spacing, dt;
    per_species *y_fluxes; /* into the next row */
    per_species *z_fluxes; /* into the next plane */
    mixture *mixed;        /* two planes, with a row beyond each side */
} block;

size_t species_offset(size_t cells, size_t fields, size_t row, size_t i, size_t field)
{
    const size_t width = cells / LANES;
    return ((row * width + i % width) * fields + field) * LANES + i / width;
}

size_t species_scratch_size(size_t cells)
{
    const size_t of_column = (cells + 1) * sizeof(per_species) + 2 * (cells + 2) * sizeof(mixture);
    return cells / LANES * of_column / sizeof(double);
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

/* Returns the row's mass. In one loop, the chain of sums and divisions would be too long to overlap
 * with the next pack's, so the results' places hold what is passed on. */
static double mix_row(packs row, ptrdiff_t width)
{
    vector mass = {0};
    for (ptrdiff_t i = 0; i < width; i++) {
        vector density = row.q[i].of[0];
#pragma GCC unroll 16
        for (int s = 1; s < SPECIES; s++)
            density += row.q[i].of[s];
        row.mixed[i].diffusivity = density;
        row.mixed[i].reactivity = 1 / density;
        mass += density;
    }
    for (ptrdiff_t i = 0; i < width; i++) {
        const vector density = row.mixed[i].diffusivity;
        const vector per_density = row.mixed[i].reactivity;
        vector enthalpy = {0};
        vector capacity = {0};
#pragma GCC unroll 16
        for (int s = 0; s < SPECIES; s++) {
            const vector y = fraction(row.q[i].of[s], density, per_density);
            row.mixed[i].y[s] = y;
            enthalpy += species_weight(ENTHALPY_SPREAD, s) * y;
            capacity += species_weight(CAPACITY_SPREAD, s) * y;
        }
        row.mixed[i].reactivity = enthalpy / capacity;
    }
    for (ptrdiff_t i = 0; i < width; i++) {
        const vector density = row.mixed[i].diffusivity;
        const vector temperature = row.mixed[i].reactivity;
        row.mixed[i].diffusivity = DIFFUSIVITY(density, temperature);
        row.mixed[i].reactivity = REACTIVITY(temperature);
    }
    return sum_of_lanes(mass);
}

/* j counts from the block's first row. */
BENCH_FUNCTION packs row_at(const block *it, int j, int k)
{
    const int n = it->sweep.cells;
    const ptrdiff_t first =
        ((ptrdiff_t)((k + n) % n) * n + (it->first_row + j + n) % n) * it->width;
    const ptrdiff_t slot = (k & 1) * (it->rows + 2) + j + 1;
    return (packs){(const per_species *)it->sweep.now + first,
                   (const per_axis *)it->sweep.wind + first, it->mixed + slot * it->width};
}

BENCH_FUNCTION packs pack_at(packs row, ptrdiff_t i)
{
    return (packs){row.q + i, row.wind + i, row.mixed + i};
}

/* Each lane gets the value of the lane `by` further on, round the end. */
BENCH_FUNCTION vector rotated(vector values, int by)
{
    vector result = values;
#pragma GCC unroll 8
    for (int lane = 0; lane < LANES; lane++)
        result[lane] = values[(lane + by) % LANES];
    return result;
}

/* The cells after a row's last pack are those of its first, a lane further on. */
BENCH_FUNCTION packs pack_beyond(packs row, pack_copy *copy)
{
    for (int s = 0; s < SPECIES; s++) {
        copy->q.of[s] = rotated(row.q->of[s], 1);
        copy->mixed.y[s] = rotated(row.mixed->y[s], 1);
    }
    copy->wind.along[0] = rotated(row.wind->along[0], 1);
    copy->mixed.diffusivity = rotated(row.mixed->diffusivity, 1);
    return (packs){&copy->q, &copy->wind, &copy->mixed};
}

BENCH_FUNCTION faces faces_between(packs below, packs above, int axis)
{
    const vector wind = above.wind->along[axis];
    return (faces){above, wind, 0.5 * (below.mixed->diffusivity + above.mixed->diffusivity),
                   (mask)(wind > 0)};
}

/* Of species s, which has q and y below the faces. */
BENCH_FUNCTION vector flux(const faces *up, int s, vector q, vector y, double per_spacing)
{
    const mask upwind = (up->blows_up & (mask)q) | (~up->blows_up & (mask)up->above.q->of[s]);
    return up->wind * (vector)upwind - up->diffusivity * (up->above.mixed->y[s] - y) * per_spacing;
}

BENCH_FUNCTION void find_fluxes(const block *it, packs below, packs above, int axis,
                                per_species *fluxes)
{
    const faces up = faces_between(below, above, axis);
    const double per_spacing = it->per_spacing;
    for (int s = 0; s < SPECIES; s++)
        fluxes->of[s] = flux(&up, s, below.q->of[s], below.mixed->y[s], per_spacing);
}

static void start_fluxes(const block *it, packs below, packs above, int axis, per_species *fluxes)
{
    for (ptrdiff_t i = 0; i < it->width; i++)
        find_fluxes(it, pack_at(below, i), pack_at(above, i), axis, fluxes + i);
}

/* Replaces the flux through the lower face with that through the upper one. */
BENCH_FUNCTION vector inflow(vector *carried, vector upper, double per_spacing)
{
    const vector lower = *carried;
    *carried = upper;
    return (lower - upper) * per_spacing;
}

BENCH_FUNCTION void advance_row(const block *it, int j, int k, bool streams)
{
    const double per_spacing = it->per_spacing;
    const double dt = it->dt;
    const ptrdiff_t width = it->width;
    const packs row = row_at(it, j, k);
    const packs north = row_at(it, j + 1, k);
    const packs above = row_at(it, j, k + 1);
    const packs soon = j + 1 < it->rows ? row_at(it, j + 1, k + 1) : row_at(it, 0, k + 2);
    per_species *next =
        (per_species *)it->sweep.next + (row.q - (const per_species *)it->sweep.now);

    pack_copy copy;
    const packs beyond = pack_beyond(row, &copy);
    per_species x_fluxes;
    find_fluxes(it, pack_at(row, width - 1), beyond, 0, &x_fluxes);
    for (int s = 0; s < SPECIES; s++)
        x_fluxes.of[s] = rotated(x_fluxes.of[s], LANES - 1);

    for (ptrdiff_t i = 0; i < width; i++) {
        const packs here = pack_at(row, i);
        const faces x_faces = faces_between(here, i + 1 < width ? pack_at(row, i + 1) : beyond, 0);
        const faces y_faces = faces_between(here, pack_at(north, i), 1);
        const faces z_faces = faces_between(here, pack_at(above, i), 2);
        per_species *y_fluxes = it->y_fluxes + i;
        per_species *z_fluxes = it->z_fluxes + j * width + i;
        const vector reactivity = here.mixed->reactivity;
        vector gained = reactivity * here.mixed->y[SPECIES - 1];
        __builtin_prefetch(soon.wind + i, 0, 2);
#pragma GCC unroll 16
        for (int s = 0; s < SPECIES; s++) {
            const vector q = here.q->of[s];
            const vector y = here.mixed->y[s];
            const vector lost = reactivity * y;
            const vector rate =
                inflow(&x_fluxes.of[s], flux(&x_faces, s, q, y, per_spacing), per_spacing) +
                inflow(&y_fluxes->of[s], flux(&y_faces, s, q, y, per_spacing), per_spacing) +
                inflow(&z_fluxes->of[s], flux(&z_faces, s, q, y, per_spacing), per_spacing) +
                (gained - lost);
            const vector advanced = q + dt * rate;
            if (streams)
                STREAM((double *)&next[i].of[s], advanced);
            else
                next[i].of[s] = advanced;
            if (s * sizeof(vector) % CACHE_LINE == 0)
                __builtin_prefetch(&soon.q[i].of[s], 0, 2);
            gained = lost;
        }
    }
}

/* Returns the mass of the next plane, which it mixes. */
static double advance_plane(const block *it, int k)
{
    mix_row(row_at(it, -1, k), it->width);
    mix_row(row_at(it, it->rows, k), it->width);
    start_fluxes(it, row_at(it, -1, k), row_at(it, 0, k), 1, it->y_fluxes);
    double mass = 0;
    for (int j = 0; j < it->rows; j++) {
        mass += mix_row(row_at(it, j, k + 1), it->width);
        if (it->sweep.streams)
            advance_row(it, j, k, true);
        else
            advance_row(it, j, k, false);
    }
    return mass;
}

static double advance_block(const block *it, int first, int end)
{
    double mass = 0;
    double of_plane = 0;
    for (int j = 0; j < it->rows; j++) {
        const packs below = row_at(it, j, first - 1);
        const packs above = row_at(it, j, first);
        mix_row(below, it->width);
        of_plane += mix_row(above, it->width);
        start_fluxes(it, below, above, 2, it->z_fluxes + j * it->width);
    }
    for (int k = first; k < end; k++) {
        mass += of_plane;
        of_plane = advance_plane(it, k);
    }
    return mass;
}

double species_advance(const species_sweep *sweep, void *scratch, int first, int end)
{
    const int n = sweep->cells;
    block it = {.sweep = *sweep,
                .width = n / LANES,
                .per_spacing = 1 / (1.0 / n),
                .dt = species_dt(n),
                .y_fluxes = scratch};
    it.z_fluxes = it.y_fluxes + it.width;
    double mass = 0;
    for (; it.first_row < n; it.first_row += it.rows) {
        it.rows = n - it.first_row < sweep->block_rows ? n - it.first_row : sweep->block_rows;
        it.mixed = (mixture *)(it.z_fluxes + it.rows * it.width);
        mass += advance_block(&it, first, end);
    }
    end_streaming();
    return mass;
}
