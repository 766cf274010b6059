#include "sample/model.h"

#include "sample/kernels.h"

#include <string.h>

static slv_status raise_gain(const slv_run_result *so_far, void *gain)
{
    slv_scalar_set(gain, slv_scalar_get(gain) + so_far->time);
    return SLV_OK;
}

static slv_scalar *scalar(slv_runtime *rt, const char *name, slv_reduction reduction)
{
    return slv_scalar_create(rt, &(slv_scalar_desc){.name = name, .reduction = reduction});
}

static void refine(const model *of, slv_adapt_desc levels)
{
    if (levels.region_count == 0) {
        levels.flags = slv_var_create(of->grid, &(slv_var_desc){.name = "flags", .type = SLV_INT});
        levels.flagging = slv_graph_create(of->rt, "flag");
        slv_graph_add(levels.flagging, &(slv_task_desc){.kernel = &flag_diamond,
                                                        .uses = {slv_reads_scalar(slv_time(of->rt)),
                                                                 slv_computes(levels.flags)}});
    }
    levels.patch = levels.patch ? levels.patch : 4;
    levels.buffer = levels.buffer ? levels.buffer : 1;
    slv_grid_adapt(of->grid, &levels);
}

void model_declare(model *made, slv_runtime *rt, const slv_grid_desc *grid)
{
    model_declare_on_levels(made, rt, grid, (slv_adapt_desc){0});
}

void model_declare_on_levels(model *made, slv_runtime *rt, const slv_grid_desc *grid,
                             slv_adapt_desc levels)
{
    static const char *const winds[] = {"east", "north", "up", NULL};
    slv_var_desc descs[MODEL_VARS] = {
        {.name = "heat"},
        {.name = "source"},
        {.name = "flow", .type = SLV_FLOAT, .component_names = winds},
        {.name = "age", .type = SLV_INT},
        {.name = "potential", .centering = SLV_NODE},
        {.name = "flux", .centering = SLV_FACE_X},
    };
    *made = (model){.rt = rt, .grid = slv_grid_create(rt, grid)};
    const bool refined = levels.levels > 1;
    if (refined) {
        descs[POTENTIAL].centering = SLV_FACE_X + slv_grid_describe(made->grid).dimensions - 1;
        refine(made, levels);
    }
    slv_var **vars = made->vars;
    for (int n = 0; n < MODEL_VARS; n++)
        vars[n] = slv_var_create(made->grid, &descs[n]);
    slv_var_set_wall(vars[HEAT], SLV_EVERY_WALL,
                     &(slv_wall_desc){.kind = SLV_DIRICHLET, .value = 2});
    slv_scalar *safe_dt = scalar(rt, "safe dt", SLV_REDUCE_MIN);
    slv_scalar *top = scalar(rt, "top", SLV_REDUCE_MAX);
    made->peak = scalar(rt, "peak", SLV_REDUCE_MAX);
    made->gain = scalar(rt, "gain", SLV_NO_REDUCTION);

    slv_graph *init = slv_graph_create(rt, "init");
    slv_graph_add(init,
                  &(slv_task_desc){.kernel = &label_cells,
                                   .uses = {slv_computes(vars[HEAT]), slv_computes(vars[SOURCE]),
                                            slv_computes(vars[FLOW]), slv_computes(vars[AGE]),
                                            slv_reduces(safe_dt)}});
    for (int n = POTENTIAL; n <= FLUX; n++)
        slv_graph_add(init, &(slv_task_desc){.name = descs[n].name,
                                             .kernel = &label_points,
                                             .uses = {slv_computes(vars[n])}});

    made->inner = slv_graph_create(rt, "inner");
    made->step = slv_graph_create(rt, "step");
    slv_graph_add(refined ? made->step : made->inner,
                  &(slv_task_desc){.kernel = &decay,
                                   .uses = {slv_modifies(vars[POTENTIAL]), slv_reduces(top)}});
    slv_graph_add(
        made->step,
        &(slv_task_desc){.kernel = &diffuse,
                         .uses = {slv_with_ghosts(slv_reads_old(vars[HEAT], 0), 1, 0, 0),
                                  slv_reads_old(vars[SOURCE], 0), slv_reads_scalar(slv_dt(rt)),
                                  slv_reads_scalar(slv_time(rt)), slv_reads_scalar(made->gain),
                                  slv_computes(vars[HEAT]), slv_modifies(vars[FLOW]),
                                  slv_modifies(vars[AGE]), slv_reduces(safe_dt)}});
    slv_graph_add(made->step,
                  &(slv_task_desc){.kernel = &decay,
                                   .uses = {slv_modifies(vars[FLUX]), slv_reduces(made->peak)}});
    if (!refined)
        slv_graph_repeat(made->step, made->inner, &(slv_repeat_desc){.max_passes = 2});

    made->run = (slv_run_desc){.init = init,
                               .dt = {.from = safe_dt, .max_growth = 0.25},
                               .callback = raise_gain,
                               .callback_every = 3,
                               .user = made->gain};
}

uint64_t model_digest(const model *of)
{
    const double time = slv_scalar_get(slv_time(of->rt));
    uint64_t digest = 0;
    memcpy(&digest, &time, sizeof digest);
    digest += (uint64_t)slv_graph_passes(of->inner);
    for (int n = 0; n < MODEL_VARS; n++) {
        slv_var_stats stats = {0};
        slv_var_measure(of->vars[n], &stats);
        digest = 31 * digest + stats.checksum;
    }
    return digest;
}
