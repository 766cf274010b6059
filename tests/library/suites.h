/* The tables of tests, one for each suite. */
#ifndef TESTS_SUITES_H
#define TESTS_SUITES_H

#include "support/harness.h"

extern const test property_tests[];
extern const test halo_tests[];
extern const test failure_tests[];
extern const test device_fault_tests[];
extern const test economy_tests[];
extern const test run_tests[];
extern const test rank_tests[];
extern const test tree_tests[];
extern const test wide_tree_tests[];
extern const test collective_tests[];
extern const test collective_task_tests[];
extern const test split_tests[];
extern const test skewing_tests[];
extern const test fusion_tests[];
extern const test fused_level_tests[];
extern const test fused_pass_tests[];
extern const test fused_property_tests[];
extern const test placement_tests[];
extern const test layout_tests[];
extern const test option_tests[];
extern const test refusal_tests[];
extern const test dry_run_tests[];
extern const test drawing_tests[];
extern const test profile_tests[];
extern const test trace_tests[];
extern const test check_tests[];
extern const test kernel_tests[];
extern const test rejection_tests[];
extern const test batch_tests[];
extern const test solver_tests[];
extern const test stage_tests[];
extern const test particle_tests[];
extern const test particle_fault_tests[];
extern const test resolution_tests[];
extern const test refined_property_tests[];
extern const test refined_accuracy_tests[];
extern const test refined_afresh_tests[];
extern const test refined_resampling_tests[];
extern const test refined_stepping_tests[];
extern const test refined_run_tests[];
extern const test refined_solve_tests[];
extern const test single_level_tests[];
extern const test balancing_tests[];
extern const test combination_tests[];
extern const test scatter_tests[];
extern const test protection_tests[];
extern const test reproducible_tests[];
extern const test rescue_tests[];
extern const test dead_gpu_tests[];
extern const test loop_tests[];
extern const test speculation_tests[];

#endif
