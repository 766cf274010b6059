/* Jacobi on AMReX MultiFabs with OpenMP.
 *
 * The interior nodes are AMReX's cells and the walls its ghosts. A nodal MultiFab would be slower,
 * as its boxes overlap.
 */
#include <array>
#include <utility>

#include <AMReX.H>
#include <AMReX_MultiFab.H>

#include "common/jacobi.h"
#include "common/measure.h"
#include "peers/amrex_main.h"

namespace
{

/* The tunings: a tile's rows and planes. The first leaves boxes whole, and the second is AMReX's
 * default. */
constexpr int WHOLE = 1024000;
constexpr std::array<std::array<int, 2>, 6> TILES = {
    {{WHOLE, WHOLE}, {8, 8}, {16, 16}, {32, 32}, {16, 64}, {WHOLE, 32}}};

struct solver {
    amrex::MultiFab u;
    amrex::MultiFab next;
    double residual = 0;
};

void fill(amrex::MultiFab &field, int cells)
{
#pragma omp parallel
    for (amrex::MFIter box(field); box.isValid(); ++box) {
        const amrex::Array4<double> values = field.array(box);
        amrex::ParallelFor(box.fabbox(), field.nComp(), [=](int i, int j, int k, int n) {
            values(i, j, k, n) = jacobi_start(cells, n, i, j, k);
        });
    }
}

double relax(const amrex::Box &box, const amrex::Array4<const double> u,
             const amrex::Array4<double> next)
{
    const amrex::Dim3 lo = amrex::lbound(box);
    const amrex::Dim3 hi = amrex::ubound(box);
    double residual = 0;
    for (int k = lo.z; k <= hi.z; k++)
        for (int j = lo.y; j <= hi.y; j++)
#pragma omp simd reduction(+ : residual)
            for (int i = lo.x; i <= hi.x; i++) {
                const double mean = JACOBI_MEAN(u(i + 1, j, k), u(i - 1, j, k), u(i, j + 1, k),
                                                u(i, j - 1, k), u(i, j, k + 1), u(i, j, k - 1));
                residual += (mean - u(i, j, k)) * (mean - u(i, j, k));
                next(i, j, k) = mean;
            }
    return residual;
}

double advance(void *state, int tuning, int steps)
{
    const amrex::IntVect tile_size(WHOLE, TILES.at(tuning)[0], TILES.at(tuning)[1]);
    solver &self = *static_cast<solver *>(state);
    const double start = bench_now();
    for (int step = 0; step < steps; step++) {
        const bool faces_only = true;
        self.u.FillBoundary(faces_only);
        double residual = 0;
#pragma omp parallel reduction(+ : residual)
        for (amrex::MFIter tile(self.u, tile_size); tile.isValid(); ++tile)
            for (int n = 0; n < self.u.nComp(); n++)
                residual +=
                    relax(tile.tilebox(), self.u.const_array(tile, n), self.next.array(tile, n));
        amrex::ParallelDescriptor::ReduceRealSum(residual);
        self.residual = residual;
        std::swap(self.u, self.next);
    }
    double seconds = bench_now() - start;
    amrex::ParallelDescriptor::ReduceRealMax(seconds);
    return seconds;
}

void run(const bench_case *given)
{
    amrex::BoxArray boxes(amrex::Box(amrex::IntVect(1), amrex::IntVect(given->cells - 1)));
    boxes.maxSize(given->patch);
    const amrex::DistributionMapping owners(boxes);
    solver self = {amrex::MultiFab(boxes, owners, given->variables, 1),
                   amrex::MultiFab(boxes, owners, given->variables, 1)};
    fill(self.u, given->cells);
    fill(self.next, given->cells);
    bench_result result = bench_measure(given, advance, &self, static_cast<int>(TILES.size()));
    result.answer = self.residual;
    if (amrex::ParallelDescriptor::IOProcessor())
        bench_report(&result);
}

} // namespace

int main(int argc, char **argv)
{
    return bench_under_amrex(argc, argv, run);
}
