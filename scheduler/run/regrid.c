#include "scheduler/run/regrid.h"

#include "datawarehouse/particles/undo.h"
#include "datawarehouse/refinement/flags.h"
#include "runtime/profile/ledger.h"
#include "runtime/runtime.h"
#include "scheduler/archive/file_settings.h"
#include "scheduler/execute/program.h"
#include "scheduler/regrid/rearrange.h"

/* They would take as much room as half a variable while the steps run. */
static void drop_flags(slv_var *flags)
{
    for (slv_var *var = flags; var; var = var->finer) {
        slv_field_free(var->grid->rt, &var->field);
        var->has_value = false;
    }
}

static slv_status follow_flags(slv_hierarchy *hierarchy, int64_t step)
{
    slv_runtime *rt = hierarchy->grids[0]->rt;
    if (!hierarchy->desc.flagging || rt->dry)
        return slv_refit_levels(hierarchy);
    if (slv_run_once(hierarchy->desc.flagging))
        return slv_failure(rt);
    if (!hierarchy->desc.flags->has_value) {
        slv_fail(rt, SLV_BAD_INPUT,
                 "no task of the flagging graph \"%s\" computes the flags \"%s\"",
                 hierarchy->desc.flagging->name, hierarchy->desc.flags->name);
        return slv_agree(rt);
    }
    slv_arena arena = {0};
    slv_patch_set patches[SLV_MAX_LEVELS] = {0};
    const slv_status found = slv_patches_over_flags(hierarchy, step, &arena, patches);
    drop_flags(hierarchy->desc.flags);
    unsigned due = 0;
    for (int level = 1; level < hierarchy->desc.levels; level++)
        due |= (unsigned)slv_level_is_due(hierarchy, level, step) << level;
    if (found == SLV_OK)
        slv_rearrange(hierarchy, &arena, patches, due);
    slv_arena_free(&arena);
    return slv_failure(rt);
}

slv_status slv_regrid(slv_hierarchy *hierarchy, int64_t step)
{
    slv_ledger *ledger = hierarchy->grids[0]->rt->ledger;
    const slv_account *before = slv_busy_outside_plans(ledger, SLV_IN_REGRID);
    const slv_status status = follow_flags(hierarchy, step);
    slv_back_to(ledger, before);
    return status;
}

slv_status slv_grid_regrid(slv_grid *grid)
{
    if (!grid)
        return SLV_BAD_INPUT;
    if (slv_agree_on(grid->rt, __func__, NULL) || !grid->hierarchy)
        return slv_failure(grid->rt);
    return slv_regrid(grid->hierarchy, 0);
}

/* Whether it runs on the levels alone, and gives the same result a second time. */
static bool can_run_again(const slv_graph *init, const slv_hierarchy *hierarchy)
{
    return init && slv_hierarchy_of(init) == hierarchy && !init->program->feeds_back;
}

slv_status slv_regrid_at_start(slv_hierarchy *hierarchy, slv_graph *init)
{
    const bool runs_again = can_run_again(init, hierarchy);
    slv_status status = slv_refit_levels(hierarchy);
    /* One round more than there are levels to add, so that the last has flags from exact values. */
    for (int round = 0; hierarchy->desc.flagging && round < hierarchy->desc.levels && !status;
         round++) {
        status = slv_regrid(hierarchy, 0);
        if (runs_again && !status) {
            slv_undo_init_of_particles(init->rt);
            status = slv_run_once(init);
        }
    }
    return status;
}

int64_t slv_steps_to_regrid(const slv_hierarchy *hierarchy, int64_t step)
{
    int64_t least = INT64_MAX;
    for (int n = 0; hierarchy && hierarchy->desc.flagging && n < hierarchy->desc.levels - 1; n++)
        least = slv_fewer_steps(least, slv_steps_to_multiple(step, hierarchy->desc.level_every[n]));
    return least;
}
