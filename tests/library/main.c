#include "suites.h"

int main(int argc, char **argv)
{
    static const suite suites[] = {
        {"property", property_tests},
        {"halos", halo_tests},
        {"failures", failure_tests},
        {"device_faults", device_fault_tests},
        {"economy", economy_tests},
        {"runs", run_tests},
        {"ranks", rank_tests},
        {"split", split_tests},
        {"placement", placement_tests},
        {"layout", layout_tests},
        {"options", option_tests},
        {"refusals", refusal_tests},
        {"drawing", drawing_tests},
        {"profile", profile_tests},
        {"trace", trace_tests},
        {"check", check_tests},
        {"rejection", rejection_tests},
        {"batches", batch_tests},
        {"particles", particle_tests},
        {"particle_faults", particle_fault_tests},
        {"levels", level_tests},
        {"scatter", scatter_tests},
        {"tree", tree_tests},
        {"wide_tree", wide_tree_tests},
        {"collectives", collective_tests},
        {"shipments", shipment_tests},
        {"protection", protection_tests},
        {"reproducible", reproducible_tests},
        {"rescue", rescue_tests},
        {"dead_gpu", dead_gpu_tests},
        {"loops", loop_tests},
        {"speculation", speculation_tests},
        {"solvers", solver_tests},
        {"stages", stage_tests},
        {"balancing", balancing_tests},
    };
    return run_suites(argc, argv, suites, SLV_LENGTH(suites));
}
