#include "scheduler/one_use.h"

#include "runtime/runtime.h"
#include "scheduler/execute/loop.h"

slv_status slv_run_ops(slv_runtime *rt, const char *what, slv_op_builder *build, void *context)
{
    slv_graph graph = {.rt = rt, .name = what};
    slv_program *program = slv_open_for_one_use(&graph, build, context);
    if (program)
        slv_enter_loop(program, program->loop);
    slv_program_free(program);
    return slv_agree(rt);
}

double slv_run_own_graph(slv_graph *graph, const slv_scalar *wanted)
{
    slv_runtime *rt = graph->rt;
    slv_program *program = slv_open_for_one_use(graph, NULL, NULL);
    if (!program)
        return NAN;
    double *entries = slv_entries(program);
    for (const slv_scalar *scalar = rt->scalars; scalar; scalar = scalar->next)
        for (int old = 0; old <= slv_graph_reduces(graph, scalar); old++)
            entries[program->entry_of[scalar->id] + old] = scalar->value;
    slv_ledger_open(rt->ledger);
    const bool fine =
        slv_enter_loop(program, program->loop) && slv_run_pass(program, program->loop);
    slv_ledger_close(rt->ledger);
    const double value = fine && wanted ? entries[program->entry_of[wanted->id]] : NAN;
    slv_program_free(program);
    return value;
}
