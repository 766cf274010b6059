/* What the drivers that use MPI share. */
#ifndef BENCH_RANKS_H
#define BENCH_RANKS_H

#include <mpi.h>

#include "common/measure.h"

#define CHECK_MPI(call) ranks_check(call, #call)

void ranks_check(int error, const char *call);

/* bench_each_case, between MPI's start and end. */
void ranks_each_case(int argc, char **argv, void (*run)(const bench_case *));

int ranks_mine(void);
int ranks_count(void);

/* Waits for every rank, and reads the clock. */
double ranks_start_clock(void);

double ranks_max(double mine);
double ranks_sum(double mine);

/* bench_report, on the first rank only. */
void ranks_report(const bench_result *result);

#endif
