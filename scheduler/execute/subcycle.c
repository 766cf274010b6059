#include "scheduler/execute/subcycle.h"

#include "datawarehouse/variable.h"
#include "runtime/geometry/family.h"
#include "runtime/runtime.h"
#include "scheduler/execute/executor.h"

typedef struct substep {
    double time;
    double dt;
    int number;   /* within the coarser level's step */
    bool is_last; /* within the step of level 0 */
} substep;

static void set_cells(const slv_program *program, substep it)
{
    double *cells = slv_cells(program);
    cells[program->cell_of[slv_time(program->rt)->id]] = it.time;
    cells[program->cell_of[slv_dt(program->rt)->id]] = it.dt;
    cells[program->substep_cell] = it.number;
}

static void add_to_totals(const slv_program *program, const slv_loop *loop, bool is_last)
{
    const int finer = slv_finer_by(loop->level, program->loop->level, 0);
    SLV_FOR_EACH (total, program->totals) {
        const slv_scalar *scalar = total->scalar;
        const double value = slv_cells(program)[program->cell_of[scalar->id]];
        if (scalar->reduction != SLV_REDUCE_SUM || scalar->over_substeps || is_last)
            total->value = slv_merge(scalar->reduction, total->value,
                                     scalar->subcycling_runs ? ldexp(value, finer) : value);
    }
}

/* A plan sets only the reductions that its own tasks add to. */
static bool run_plan(slv_program *program, const slv_loop *loop, slv_plan *plan, substep it)
{
    set_cells(program, it);
    SLV_FOR_EACH (total, program->totals)
        slv_cells(program)[program->cell_of[total->scalar->id]] =
            slv_identity(total->scalar->reduction);
    if (!slv_execute(program, plan))
        return false;
    add_to_totals(program, loop, it.is_last);
    return true;
}

/* Makes the level's substeps within a step. */
static bool run_level(slv_program *program, const slv_loop *loop, substep step)
{
    const slv_stage *stages = loop->stages.items;
    const int count = loop->substeps;
    for (int n = 0; n < count; n++) {
        const substep it = {step.time + n * (step.dt / count), step.dt / count, n,
                            step.is_last && n == count - 1};
        if (!run_plan(program, loop, stages[0].plan, it))
            return false;
        slv_swap_versions(loop);
        if ((loop->stages.count > 1 && !run_level(program, stages[1].loop, it)) ||
            (loop->stages.count > 2 && !run_plan(program, loop, stages[2].plan, it)))
            return false;
    }
    return true;
}

bool slv_run_levels(slv_program *program)
{
    double *cells = slv_cells(program);
    const substep whole = {cells[program->cell_of[slv_time(program->rt)->id]],
                           cells[program->cell_of[slv_dt(program->rt)->id]], 0, true};
    SLV_FOR_EACH (total, program->totals)
        total->value = slv_identity(total->scalar->reduction);
    const bool fine = run_level(program, program->loop, whole) &&
                      (!program->conserved || slv_execute(program, program->conserved));
    set_cells(program, whole);
    SLV_FOR_EACH (total, program->totals)
        cells[program->cell_of[total->scalar->id]] = total->value;
    return fine;
}
