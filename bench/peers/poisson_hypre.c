/* The same solve by hypre's PFMG, alone or as the preconditioner of its conjugate gradients. Its
 * set-up and solve are timed, but not the assembly of the matrix.
 *
 * A variant such as cg-constant-2-1-1-1-1 gives the method (pfmg or cg), the matrix (full,
 * symmetric, constant, or diagonal if only that varies), and then PFMG's RelaxType, RAPType,
 * SkipRelax, NumPreRelax and NumPostRelax.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <HYPRE_struct_ls.h>

#include "common/poisson.h"
#include "common/ranks.h"

#define CHECK(call) ranks_check(call, #call)

enum {
    ENTRIES = 7,
    LOWER_ENTRIES = 4,
    MOST_ITERATIONS = 100
};

typedef struct settings {
    char method[8];
    char matrix[16];
    int relax, rap, skip, pre, post;
} settings;

/* This rank's planes of the interior nodes. */
typedef struct problem {
    int cells;
    int lo[3], hi[3]; /* both included */
    size_t count;
    double *values; /* one for each point, as scratch */
    HYPRE_StructGrid grid;
    HYPRE_StructStencil stencil;
    HYPRE_StructMatrix matrix;
    HYPRE_StructVector f, u;
} problem;

static int offsets[ENTRIES][3] = {{0, 0, 0}, {-1, 0, 0}, {0, -1, 0}, {0, 0, -1},
                                  {1, 0, 0}, {0, 1, 0},  {0, 0, 1}};

static settings read_settings(const bench_case *given)
{
    settings made = {0};
    char digits[5];
    if (sscanf(given->variant, "%7[a-z]-%15[a-z]-%c-%c-%c-%c-%c", made.method, made.matrix,
               &digits[0], &digits[1], &digits[2], &digits[3], &digits[4]) != 7)
        bench_die("a variant is like cg-constant-2-1-1-1-1, not \"%s\"", given->variant);
    int *const numbers[] = {&made.relax, &made.rap, &made.skip, &made.pre, &made.post};
    for (int n = 0; n < 5; n++)
        *numbers[n] = digits[n] - '0';
    return made;
}

static void set_entry(problem *p, int entry, double value)
{
    size_t n = 0;
    for (int k = p->lo[2]; k <= p->hi[2]; k++)
        for (int j = p->lo[1]; j <= p->hi[1]; j++)
            for (int i = p->lo[0]; i <= p->hi[0]; i++) {
                const int *to = offsets[entry];
                const bool wall = (i + to[0]) % p->cells == 0 || (j + to[1]) % p->cells == 0 ||
                                  (k + to[2]) % p->cells == 0;
                p->values[n++] = wall ? 0 : value;
            }
    CHECK(HYPRE_StructMatrixSetBoxValues(p->matrix, p->lo, p->hi, 1, &entry, p->values));
}

static void make_matrix(problem *p, const char *kind)
{
    const bool symmetric = strcmp(kind, "symmetric") == 0;
    const int entries = symmetric ? LOWER_ENTRIES : ENTRIES;
    const int first_constant = strcmp(kind, "constant") == 0   ? 0
                               : strcmp(kind, "diagonal") == 0 ? 1
                                                               : entries;
    CHECK(HYPRE_StructStencilCreate(3, entries, &p->stencil));
    for (int entry = 0; entry < entries; entry++)
        CHECK(HYPRE_StructStencilSetElement(p->stencil, entry, offsets[entry]));
    CHECK(HYPRE_StructMatrixCreate(MPI_COMM_WORLD, p->grid, p->stencil, &p->matrix));
    CHECK(HYPRE_StructMatrixSetSymmetric(p->matrix, symmetric));
    int numbers[ENTRIES] = {0, 1, 2, 3, 4, 5, 6};
    if (first_constant < entries)
        CHECK(HYPRE_StructMatrixSetConstantEntries(p->matrix, entries - first_constant,
                                                   numbers + first_constant));
    CHECK(HYPRE_StructMatrixInitialize(p->matrix));
    for (int entry = 0; entry < entries; entry++) {
        double value = (entry == 0 ? 6.0 : -1.0) * p->cells * p->cells;
        if (entry < first_constant)
            set_entry(p, entry, value);
        else
            CHECK(HYPRE_StructMatrixSetConstantValues(p->matrix, 1, &entry, &value));
    }
    CHECK(HYPRE_StructMatrixAssemble(p->matrix));
}

static HYPRE_StructVector make_vector(problem *p, double factor)
{
    size_t n = 0;
    for (int k = p->lo[2]; k <= p->hi[2]; k++)
        for (int j = p->lo[1]; j <= p->hi[1]; j++)
            for (int i = p->lo[0]; i <= p->hi[0]; i++)
                p->values[n++] = factor * poisson_source(i, j, k);
    HYPRE_StructVector vector = NULL;
    CHECK(HYPRE_StructVectorCreate(MPI_COMM_WORLD, p->grid, &vector));
    CHECK(HYPRE_StructVectorInitialize(vector));
    CHECK(HYPRE_StructVectorSetBoxValues(vector, p->lo, p->hi, p->values));
    CHECK(HYPRE_StructVectorAssemble(vector));
    return vector;
}

static problem make_problem(int cells, const char *kind)
{
    const int inner = cells - 1;
    problem p = {cells,
                 {1, 1, 1 + inner * ranks_mine() / ranks_count()},
                 {inner, inner, inner * (ranks_mine() + 1) / ranks_count()},
                 .count = (size_t)inner * inner};
    p.count *= p.hi[2] - p.lo[2] + 1;
    p.values = calloc(p.count, sizeof *p.values);
    if (!p.values)
        bench_die("out of memory");
    CHECK(HYPRE_StructGridCreate(MPI_COMM_WORLD, 3, &p.grid));
    CHECK(HYPRE_StructGridSetExtents(p.grid, p.lo, p.hi));
    CHECK(HYPRE_StructGridAssemble(p.grid));
    make_matrix(&p, kind);
    p.f = make_vector(&p, 1);
    p.u = make_vector(&p, 0);
    return p;
}

static void free_problem(problem *p)
{
    CHECK(HYPRE_StructVectorDestroy(p->u));
    CHECK(HYPRE_StructVectorDestroy(p->f));
    CHECK(HYPRE_StructMatrixDestroy(p->matrix));
    CHECK(HYPRE_StructStencilDestroy(p->stencil));
    CHECK(HYPRE_StructGridDestroy(p->grid));
    free(p->values);
}

static HYPRE_StructSolver make_pfmg(const settings *with, int cycles, double tolerance)
{
    HYPRE_StructSolver pfmg = NULL;
    double spacings[3] = {1, 1, 1}; /* which spares it a pass to estimate them */
    CHECK(HYPRE_StructPFMGCreate(MPI_COMM_WORLD, &pfmg));
    CHECK(HYPRE_StructPFMGSetMaxIter(pfmg, cycles));
    CHECK(HYPRE_StructPFMGSetTol(pfmg, tolerance));
    CHECK(HYPRE_StructPFMGSetZeroGuess(pfmg));
    CHECK(HYPRE_StructPFMGSetDxyz(pfmg, spacings));
    CHECK(HYPRE_StructPFMGSetRelaxType(pfmg, with->relax));
    CHECK(HYPRE_StructPFMGSetRAPType(pfmg, with->rap));
    CHECK(HYPRE_StructPFMGSetSkipRelax(pfmg, with->skip));
    CHECK(HYPRE_StructPFMGSetNumPreRelax(pfmg, with->pre));
    CHECK(HYPRE_StructPFMGSetNumPostRelax(pfmg, with->post));
    return pfmg;
}

static bench_result solve(problem *p, const settings *with)
{
    const bool alone = strcmp(with->method, "pfmg") == 0;
    HYPRE_StructSolver cg = NULL;
    int iterations = 0;
    const double start = ranks_start_clock();
    HYPRE_StructSolver pfmg =
        alone ? make_pfmg(with, MOST_ITERATIONS, POISSON_TOLERANCE) : make_pfmg(with, 1, 0);
    if (alone) {
        CHECK(HYPRE_StructPFMGSetup(pfmg, p->matrix, p->f, p->u));
        CHECK(HYPRE_StructPFMGSolve(pfmg, p->matrix, p->f, p->u));
        CHECK(HYPRE_StructPFMGGetNumIterations(pfmg, &iterations));
    } else {
        CHECK(HYPRE_StructPCGCreate(MPI_COMM_WORLD, &cg));
        CHECK(HYPRE_StructPCGSetMaxIter(cg, MOST_ITERATIONS));
        CHECK(HYPRE_StructPCGSetTol(cg, POISSON_TOLERANCE));
        CHECK(HYPRE_StructPCGSetTwoNorm(cg, 1));
        CHECK(HYPRE_StructPCGSetPrecond(cg, HYPRE_StructPFMGSolve, HYPRE_StructPFMGSetup, pfmg));
        CHECK(HYPRE_StructPCGSetup(cg, p->matrix, p->f, p->u));
        CHECK(HYPRE_StructPCGSolve(cg, p->matrix, p->f, p->u));
        CHECK(HYPRE_StructPCGGetNumIterations(cg, &iterations));
    }
    const bench_result result = {.seconds_per_step = ranks_max(bench_now() - start),
                                 .steps = iterations};
    if (iterations == MOST_ITERATIONS)
        bench_die("no convergence in %d iterations", iterations);
    if (cg)
        CHECK(HYPRE_StructPCGDestroy(cg));
    CHECK(HYPRE_StructPFMGDestroy(pfmg));
    return result;
}

static bench_result solve_from_scratch(const bench_case *given)
{
    const settings with = read_settings(given);
    CHECK(HYPRE_Init());
    problem p = make_problem(given->cells, with.matrix);
    bench_result result = solve(&p, &with);

    CHECK(HYPRE_StructVectorGetBoxValues(p.u, p.lo, p.hi, p.values));
    for (size_t n = 0; n < p.count; n++)
        result.answer = fmax(result.answer, p.values[n]);
    result.answer = ranks_max(result.answer);
    free_problem(&p);
    CHECK(HYPRE_Finalize());
    return result;
}

static void run(const bench_case *given)
{
    poisson_report_fastest(given, solve_from_scratch);
}

int main(int argc, char **argv)
{
    ranks_each_case(argc, argv, run);
    return 0;
}
