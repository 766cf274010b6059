#include "scheduler/run/totals.h"

#include "scheduler/graph/graph.h"

#include <stdio.h>

static int count_totals(const slv_runtime *rt)
{
    int count = 0;
    for (const slv_scalar *scalar = rt->scalars; scalar; scalar = scalar->next)
        count += scalar->role == SLV_TOTAL;
    return count;
}

static void declare_totals_of(slv_var *var)
{
    slv_runtime *rt = var->grid->rt;
    if (count_totals(rt) + var->components > SLV_MAX_SCALARS) {
        if (rt->rank == 0)
            slv_tell(rt, "note", "the history leaves out the totals of \"%s\": it takes only %d",
                     var->name, SLV_MAX_SCALARS);
        return;
    }
    slv_scalar **totals =
        (slv_scalar **)slv_adopt(rt, (size_t)var->components * sizeof(slv_scalar *), NULL);
    for (int n = 0; totals && n < var->components; n++) {
        char name[sizeof "total of " + sizeof(slv_component_text)];
        snprintf(name, sizeof name, "total of %s", slv_component_label(var, n).text);
        totals[n] = slv_add_scalar(
            rt,
            &(slv_scalar_desc){name, SLV_REDUCE_SUM, NAN, .reproducible = true, .internal = true},
            SLV_TOTAL);
    }
    var->totals = slv_failure(rt) ? NULL : totals;
}

/* The oldest variable that lacks its totals, or NULL. */
static slv_var *next_to_declare(const slv_grid *base, int after_id)
{
    slv_var *found = NULL;
    for (slv_var *var = base->vars; var && var->id > after_id; var = var->next)
        for (const slv_graph *graph = base->rt->graphs; graph && !var->totals; graph = graph->next)
            found = var->centering == SLV_CELL && slv_graph_conserves(graph, var) ? var : found;
    return found;
}

void slv_declare_totals(const slv_hierarchy *hierarchy)
{
    const slv_grid *base = hierarchy->grids[0];
    for (slv_var *var = next_to_declare(base, -1); var; var = next_to_declare(base, var->id))
        declare_totals_of(var);
}
