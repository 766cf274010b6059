#include "scheduler/execute/migration.h"

#include "datawarehouse/particles/bounds.h"
#include "datawarehouse/particles/redistribute.h"
#include "datawarehouse/particles/sort.h"
#include "datawarehouse/particles/undo.h"
#include "runtime/runtime.h"
#include "scheduler/execute/substeps.h"
#include "scheduler/execute/timing.h"

static bool bear(const slv_program *program, const slv_migration *migration)
{
    slv_births births = migration->births;
    if (migration->count_entry != SLV_NO_ENTRY)
        births.in_all = &slv_entries(program)[migration->count_entry];
    return !slv_particles_bear(&migration->work, &births);
}

static bool is_rejected(const slv_program *program)
{
    return program->totals.count > 0 ? slv_step_is_rejected(program)
                                     : !(slv_entries(program)[program->loop->rejection_entry] <= 0);
}

static bool keep_or_roll_back(const slv_program *program, const slv_particle_work *work)
{
    if (is_rejected(program))
        slv_particles_roll_back(work->set, SLV_BEFORE_STEP);
    else if (work->set->lost > 0)
        slv_report_loss(work->set);
    else
        return true;
    slv_charge_work(work, work->working);
    return !slv_agree(program->rt);
}

bool slv_migrate(const slv_program *program, const slv_migration *migration)
{
    const slv_particle_work *work = &migration->work;
    if (migration->kind == SLV_DROP_OLD)
        slv_drop_old_values(migration->copy);
    if (migration->kind == SLV_DROP_OLD || migration->kind == SLV_CHANGE_OF_DEVICE ||
        (migration->is_done && *migration->is_done))
        return true;
    slv_time_between_plans(program->rt->ledger, work->waiting);
    switch (migration->kind) {
    case SLV_BIRTHS:
        return bear(program, migration);
    case SLV_ROLLBACK:
        return keep_or_roll_back(program, work);
    case SLV_BOUNDING:
        slv_bound_particles(work);
        return true;
    case SLV_SORTING:
        slv_keep_particles_ordered(work, program->loop->graph->passes);
        break;
    case SLV_KEEP_OLD:
        slv_keep_old_values(migration->var, migration->copy, work->space);
        break;
    case SLV_BACKUP:
        work->set->lost = 0;
        work->set->loss = SLV_OK;
        slv_particles_back_up(work->set, SLV_BEFORE_STEP, work->space, migration->only);
        break;
    default:
        if (migration->is_done)
            *migration->is_done = true;
        return !slv_particles_redistribute(
            work, migration->of_newborn ? work->set->newborn.first : 0, migration->after);
    }
    /* These needed no other rank, so one that has failed says so in its next plan. */
    slv_charge_work(work, work->working);
    return true;
}
