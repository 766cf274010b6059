#include "scheduler/execute/guarded_group.h"

typedef struct attempt {
    slv_group_tile tile;
    double *terms;
    bool failed;
} attempt;

/* These lists come first, and then the results. */
static size_t bytes_of_views(const slv_group *group)
{
    return slv_scratch_for((size_t)group->operands.count * SLV_MOST_IMAGES * sizeof(slv_view));
}

static size_t bytes_of_results(const slv_group *group)
{
    return slv_scratch_for(((size_t)group->operands.count * SLV_MOST_IMAGES + 1) *
                           sizeof(slv_result));
}

static size_t bytes_of_terms(const slv_group *group)
{
    return slv_scratch_for((size_t)group->reductions.count * sizeof(double));
}

size_t slv_guarded_tile_bytes(const slv_group *group)
{
    const slv_box cells = {.hi = {group->tile[0], group->tile[1], group->tile[2]}};
    size_t bytes = bytes_of_views(group) + bytes_of_results(group) + 2 * bytes_of_terms(group);
    SLV_FOR_EACH (operand, group->operands)
        if (operand->stored)
            bytes += (size_t)slv_box_volume(slv_points_around(operand->var->stagger, cells)) *
                         slv_bytes_each(operand->var) +
                     SLV_MOST_IMAGES * slv_scratch_for(1);
    return bytes;
}

static bool compute(void *context, const slv_tile *unused)
{
    (void)unused;
    attempt *it = context;
    const slv_group *group = it->tile.group;
    for (int n = 0; n < group->reductions.count; n++)
        it->terms[n] = slv_identity(group->reductions.items[n].scalar->reduction);
    it->failed = !slv_run_group_tile(&it->tile);
    it->tile.checks = false;
    return !it->failed;
}

/* Injected faults count through the first results. */
static void add_outputs(const slv_group_tile *tile, slv_tile *results, const slv_turns *turns,
                        slv_view *outputs, bool struck)
{
    for (int n = 0; n < tile->group->operands.count; n++) {
        const slv_operand *operand = &tile->group->operands.items[n];
        const slv_stored_boxes boxes =
            operand->stored ? slv_stored_by(tile, operand) : (slv_stored_boxes){0};
        for (int image = 0; image < boxes.count; image++)
            if ((image == 0 && slv_can_be_struck(operand)) == struck &&
                !slv_box_empty(boxes.items[image]))
                outputs[n * SLV_MOST_IMAGES + image] = slv_tile_output(
                    results, turns, slv_array_of_tile(tile, operand), boxes.items[image],
                    operand->var->type, operand->var->components, false);
    }
}

bool slv_run_guarded_tile(slv_group_tile tile, slv_turns *turns)
{
    const slv_group *group = tile.group;
    const int reductions = group->reductions.count;
    char *lists = tile.scratch + group->scratch_bytes;
    slv_view *outputs = (slv_view *)lists;
    double **partials = (double **)(lists + bytes_of_views(group));
    attempt it = {.tile = tile};
    slv_tile results = {slv_box_volume(tile.cells),
                        group->scratch_bytes + bytes_of_views(group) + bytes_of_terms(group) +
                            bytes_of_results(group),
                        .results = (slv_result *)((char *)partials + bytes_of_terms(group)),
                        .compute = compute, .context = &it};
    add_outputs(&tile, &results, turns, outputs, true);
    add_outputs(&tile, &results, turns, outputs, false);
    it.terms = slv_tile_terms(&results, turns, reductions, (size_t)reductions * sizeof(double));
    for (int n = 0; n < reductions; n++)
        partials[n] = &it.terms[n];
    it.tile.outputs = outputs;
    it.tile.partials = tile.partials ? partials : NULL;
    if (!slv_take_turns(turns, &results))
        return !it.failed;
    slv_store_tile(&results, NULL);
    for (int n = 0; n < reductions && tile.partials; n++)
        *tile.partials[n] =
            slv_merge(group->reductions.items[n].scalar->reduction, *tile.partials[n], it.terms[n]);
    return true;
}
