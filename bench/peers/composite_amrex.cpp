/* A composite solve by AMReX's MLMG with OpenMP, from a zero guess and with its operator built. Its
 * `steps` are the V-cycles. It tries boxes of a whole level, and of a half along each axis. */
#include <algorithm>

#include <AMReX.H>
#include <AMReX_MLMG.H>
#include <AMReX_MLPoisson.H>

#include "common/composite.h"
#include "common/measure.h"
#include "peers/amrex_main.h"

namespace
{

struct hierarchy {
    amrex::Vector<amrex::Geometry> geometries;
    amrex::Vector<amrex::BoxArray> boxes;
    amrex::Vector<amrex::DistributionMapping> owners;
    amrex::Vector<amrex::MultiFab> u, f;
};

/* MLPoisson's operator is +laplacian. */
void fill(amrex::MultiFab &f, double spacing)
{
    for (amrex::MFIter box(f); box.isValid(); ++box) {
        const amrex::Array4<double> values = f.array(box);
        amrex::ParallelFor(box.validbox(), [=](int i, int j, int k) {
            values(i, j, k) = -composite_source(spacing, i, j, k);
        });
    }
}

hierarchy pose(int cells, int longest_box)
{
    hierarchy made;
    for (int level = 0; level < COMPOSITE_LEVELS; level++) {
        const int whole = cells << level;
        const int first = (whole - cells) / 2;
        made.geometries.emplace_back(amrex::Box(amrex::IntVect(0), amrex::IntVect(whole - 1)),
                                     amrex::RealBox(0, 0, 0, 1, 1, 1), 0,
                                     amrex::Array<int, 3>{0, 0, 0});
        made.boxes.emplace_back(
            amrex::Box(amrex::IntVect(first), amrex::IntVect(first + cells - 1)));
        made.boxes.back().maxSize(longest_box);
        made.owners.emplace_back(made.boxes.back());
        made.u.emplace_back(made.boxes.back(), made.owners.back(), 1, 1);
        made.f.emplace_back(made.boxes.back(), made.owners.back(), 1, 0);
        fill(made.f.back(), 1.0 / whole);
    }
    return made;
}

bench_result solve(int cells, int longest_box)
{
    hierarchy it = pose(cells, longest_box);
    amrex::MLPoisson poisson(it.geometries, it.boxes, it.owners);
    const amrex::LinOpBCType wall = amrex::LinOpBCType::Dirichlet;
    poisson.setDomainBC({wall, wall, wall}, {wall, wall, wall});
    for (int level = 0; level < COMPOSITE_LEVELS; level++)
        poisson.setLevelBC(level, nullptr);
    amrex::MLMG solver(poisson);
    solver.setVerbose(0);

    bench_result result = {};
    result.seconds_per_step = HUGE_VAL;
    for (int n = 0; n < COMPOSITE_TRIES; n++) {
        for (amrex::MultiFab &u : it.u)
            u.setVal(0);
        const double start = bench_now();
        solver.solve(amrex::GetVecOfPtrs(it.u), amrex::GetVecOfConstPtrs(it.f), COMPOSITE_TOLERANCE,
                     0);
        result.seconds_per_step = std::min(result.seconds_per_step, bench_now() - start);
    }
    result.steps = solver.getNumIters();
    result.answer = it.u.back().max(0);
    return result;
}

void run(const bench_case *given)
{
    const bench_result whole = solve(given->cells, given->cells);
    const bench_result halves = solve(given->cells, given->cells / 2);
    bench_report(whole.seconds_per_step < halves.seconds_per_step ? &whole : &halves);
}

} // namespace

int main(int argc, char **argv)
{
    return bench_under_amrex(argc, argv, run);
}
