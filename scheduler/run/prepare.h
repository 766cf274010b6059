/* Keeps a graph's program up to date. */
#ifndef SLV_SCHEDULER_RUN_PREPARE_H
#define SLV_SCHEDULER_RUN_PREPARE_H

#include "scheduler/execute/program.h"

/* The graph's program, compiled now if it is missing or outdated, with its memory in place.
 * NULL is an agreed failure. Collective. */
slv_program *slv_program_of(slv_graph *graph);

/* Only the compiling: the program gets no memory, so it cannot run. Collective. */
slv_status slv_program_compile(slv_graph *graph);

#endif
