/* Runs a peer's cases between the start and the end of AMReX. It is C++. */
#ifndef BENCH_PEERS_AMREX_MAIN_H
#define BENCH_PEERS_AMREX_MAIN_H

#include <AMReX.H>
#include <AMReX_ParmParse.H>

#include "common/case.h"

inline int bench_under_amrex(int argc, char **argv, void (*run)(const bench_case *))
{
    int name_only = 1;
    char **words = argv;
    amrex::Initialize(name_only, words, true, MPI_COMM_WORLD, [] {
        amrex::ParmParse("amrex").add("verbose", 0);
        amrex::ParmParse("tiny_profiler").add("enabled", 0);
    });
    bench_each_case(argc, argv, run);
    amrex::Finalize();
    return 0;
}

#endif
