/* The burgers app's built-in problem on one array with OpenMP: SSP-RK3, with a CFL time step and
 * an account of what flows through the walls.
 *
 * The app's kernels work out each flux from both its sides. This carries slopes and fluxes along y
 * and z, and so works out each once. Like the app, it makes exactly `steps` steps from the start.
 */
#include <math.h>
#include <omp.h>
#include <stdlib.h>

#include "common/measure.h"
#include "common/memory.h"
#include "handwritten/burgers_scheme.h"

enum {
    GHOSTS = 2,
    MARGIN = CACHE_LINE / sizeof(double), /* before each row, so that cell 0 is aligned */
    STAGES = 3
};

static const struct {
    double when, share, weight;
} stages[STAGES] = {{0, 1, 1.0 / 6}, {1, 1.0 / 4, 1.0 / 6}, {0.5, 2.0 / 3, 2.0 / 3}};

typedef struct solver {
    int cells;
    long row; /* strides */
    long plane;
    double *fields[STAGES]; /* each stage's input, at cell (0, 0, 0) */
    double *fastest;        /* the largest |u|, by thread */
    double inflow;          /* since the start */
} solver;

/* For a row of cells: the flux through their low faces, and their values at their high faces. */
typedef struct faces {
    double *flux;
    double *high;
} faces;

/* One thread's planes, scratch rows and results. */
typedef struct worker {
    int first_plane;
    int end_plane;
    faces along_x, along_y, along_z; /* the last holds a plane */
    double *walls;                   /* the exact solution, by i + j + k */
    double *fastest;                 /* the largest |u|, by i */
    double inflow;
} worker;

static double *scratch_row(const solver *all, double *scratch, long number)
{
    return scratch + number * all->row + MARGIN;
}

/* The front depends only on i + j + k, which the ghosts take as low as -GHOSTS. */
static void tabulate_front(const solver *all, double *table, double time)
{
    const int cells = all->cells;
    for (int sum = -GHOSTS; sum < 3 * cells; sum++)
        table[sum] = front((sum + 1.5) / cells, time);
}

static void copy_row(double *to, const double *from, int count)
{
#pragma omp simd
    for (int i = 0; i < count; i++)
        to[i] = from[i];
}

/* Fills the ghosts that this thread reads. */
static void fill_walls(const solver *all, const worker *mine, double *v)
{
    const int n = all->cells;
    for (int g = 0; g < 2 * GHOSTS; g++) {
        const int at = g < GHOSTS ? g - GHOSTS : n + g - GHOSTS;
        for (int k = mine->first_plane; k < mine->end_plane; k++) {
            copy_row(v + at * all->row + k * all->plane, mine->walls + at + k, n);
            for (int j = 0; j < n; j++)
                v[at + j * all->row + k * all->plane] = mine->walls[at + j + k];
        }
        if (at < 0 ? mine->first_plane == 0 : mine->end_plane == n)
            for (int j = 0; j < n; j++)
                copy_row(v + j * all->row + at * all->plane, mine->walls + j + at, n);
    }
}

/* Moves column i of `carried` on from the cell at `v` to the next, and returns the flux between. */
static inline double cross_face(faces carried, int i, const double *v, long stride, double cells)
{
    const double rise = half_slope(v + stride, stride);
    const double through = flux(carried.high[i], v[stride] - rise, v[stride] - v[0], cells);
    carried.high[i] = v[stride] + rise;
    carried.flux[i] = through;
    return through;
}

static void begin_faces(faces carried, const double *v, long stride, int cells)
{
#pragma omp simd
    for (int i = 0; i < cells; i++) {
        carried.high[i] = v[i - stride] + half_slope(v + i - stride, stride);
        cross_face(carried, i, v + i - stride, stride, cells);
    }
}

static double row_sum(const double *values, int count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

static void find_x_fluxes(faces along_x, const double *v, int cells)
{
    double *rise = along_x.high;
#pragma omp simd
    for (int i = 0; i < cells; i++)
        rise[i] = half_slope(v + i, 1);
    rise[-1] = half_slope(v - 1, 1);
    rise[cells] = half_slope(v + cells, 1);
#pragma omp simd
    for (int i = 0; i < cells; i++)
        along_x.flux[i] = flux(v[i - 1] + rise[i - 1], v[i] - rise[i], v[i] - v[i - 1], cells);
    along_x.flux[cells] = flux(v[cells - 1] + rise[cells - 1], v[cells] - rise[cells],
                               v[cells] - v[cells - 1], cells);
}

static void sweep_row(const solver *all, worker *mine, int stage, double dt, int j, int k)
{
    const int n = all->cells;
    const long row = all->row;
    const long plane = all->plane;
    const double *u = all->fields[0] + j * row + k * plane;
    const double *v = all->fields[stage] + j * row + k * plane;
    double *next = all->fields[(stage + 1) % STAGES] + j * row + k * plane;
    const faces y = mine->along_y;
    const faces z = {mine->along_z.flux + j * row, mine->along_z.high + j * row};
    const double *x_flux = mine->along_x.flux;
    const double share = stages[stage].share;

    find_x_fluxes(mine->along_x, v, n);
    if (j == 0)
        begin_faces(y, v, row, n);
    if (k == mine->first_plane)
        begin_faces(z, v, plane, n);
    double inflow = x_flux[0] - x_flux[n];
    inflow += (j == 0 ? row_sum(y.flux, n) : 0) + (k == 0 ? row_sum(z.flux, n) : 0);
#pragma omp simd
    for (int i = 0; i < n; i++) {
        const double y_in = y.flux[i];
        const double z_in = z.flux[i];
        const double rate = (x_flux[i] - x_flux[i + 1]) + (y_in - cross_face(y, i, v + i, row, n)) +
                            (z_in - cross_face(z, i, v + i, plane, n));
        next[i] = u[i] + share * (v[i] + dt * rate - u[i]);
    }
    inflow -= (j == n - 1 ? row_sum(y.flux, n) : 0) + (k == n - 1 ? row_sum(z.flux, n) : 0);
    mine->inflow += stages[stage].weight * dt * inflow;

    if (stage == STAGES - 1) {
        double *fastest = mine->fastest;
#pragma omp simd
        for (int i = 0; i < n; i++)
            fastest[i] = GREATER(fastest[i], fabs(next[i]));
    }
}

/* Takes the largest |u| from every thread, and clears each one's record. */
static double agree_time_step(solver *all, const worker *mine)
{
    double fastest = 0;
    for (int i = 0; i < all->cells; i++) {
        fastest = GREATER(fastest, mine->fastest[i]);
        mine->fastest[i] = 0;
    }
    all->fastest[omp_get_thread_num()] = fastest;
#pragma omp barrier
    for (int thread = 0; thread < omp_get_num_threads(); thread++)
        fastest = GREATER(fastest, all->fastest[thread]);
    const double cells = all->cells;
    return CFL / (fastest * 3 * cells + 6 * VISCOSITY * cells * cells);
}

static void make_steps(solver *all, worker *mine, int steps)
{
    double time = 0;
    for (int step = 0; step < steps; step++) {
        const double dt = agree_time_step(all, mine);
        for (int stage = 0; stage < STAGES; stage++) {
            tabulate_front(all, mine->walls, time + stages[stage].when * dt);
            fill_walls(all, mine, all->fields[stage]);
            if (stage > 0) {
#pragma omp barrier
            }
            for (int k = mine->first_plane; k < mine->end_plane; k++)
                for (int j = 0; j < all->cells; j++)
                    sweep_row(all, mine, stage, dt, j, k);
        }
        time += dt;
    }
}

/* Returns the seconds in the steps. */
static double solve_share(solver *all, int steps)
{
    const int n = all->cells;
    const int thread = omp_get_thread_num();
    const int threads = omp_get_num_threads();
    double *scratch = bench_allocate((2L * n + 8) * all->row, sizeof(double));
    worker mine = {.first_plane = n * thread / threads,
                   .end_plane = n * (thread + 1) / threads,
                   .along_x = {scratch_row(all, scratch, 0), scratch_row(all, scratch, 1)},
                   .along_y = {scratch_row(all, scratch, 2), scratch_row(all, scratch, 3)},
                   .fastest = scratch_row(all, scratch, 4),
                   .along_z = {scratch_row(all, scratch, 5), scratch_row(all, scratch, 5 + n)},
                   .walls = scratch_row(all, scratch, 5 + 2 * n)};
    tabulate_front(all, mine.walls, 0);
    for (int k = mine.first_plane; k < mine.end_plane; k++)
        for (int j = 0; j < n; j++)
            copy_row(all->fields[0] + j * all->row + k * all->plane, mine.walls + j + k, n);
    mine.fastest[0] = mine.walls[0]; /* the front falls along the diagonal */

#pragma omp barrier
    const double start = bench_now();
    make_steps(all, &mine, steps);
#pragma omp atomic
    all->inflow += mine.inflow;
#pragma omp barrier
    const double seconds = bench_now() - start;
    free(scratch);
    return seconds;
}

static double total_mass(const solver *all)
{
    double sum = 0;
    for (int k = 0; k < all->cells; k++)
        for (int j = 0; j < all->cells; j++)
            sum += row_sum(all->fields[0] + j * all->row + k * all->plane, all->cells);
    return sum;
}

static double solve(solver *all, int steps)
{
    double seconds = 0;
    all->inflow = 0;
#pragma omp parallel reduction(max : seconds)
    seconds = solve_share(all, steps);
    return seconds;
}

static void run(const bench_case *given)
{
    const int n = given->cells;
    if (n < GHOSTS * omp_get_max_threads())
        bench_die("%d cells are too few for %d threads", n, omp_get_max_threads());
    solver all = {.cells = n, .row = (long)((n + GHOSTS) / MARGIN + 2) * MARGIN};
    all.plane = all.row * (n + 2 * GHOSTS + 1); /* the spare row spreads planes over the cache */
    const long size = all.plane * (n + 2 * GHOSTS);
    double *memory = bench_allocate(STAGES * size, sizeof(double));
    for (int stage = 0; stage < STAGES; stage++)
        all.fields[stage] = memory + stage * size + GHOSTS * (all.plane + all.row) + MARGIN;
    all.fastest = bench_allocate(omp_get_max_threads(), sizeof(double));

    solve(&all, 0);
    const double first_mass = total_mass(&all);
    const double seconds = solve(&all, given->steps);
    const double mass = total_mass(&all);
    if (!(fabs(first_mass + all.inflow - mass) <= 1e-10 * mass))
        bench_die("the mass is %.17g, not %.17g", mass, first_mass + all.inflow);
    bench_report(&(bench_result){
        .seconds_per_step = seconds / given->steps, .steps = given->steps, .answer = mass});
    free(all.fastest);
    free(memory);
}

int main(int argc, char **argv)
{
    bench_each_case(argc, argv, run);
    return 0;
}
