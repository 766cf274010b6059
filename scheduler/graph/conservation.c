/* Checks and keeps the conservation laws that users declare. Under a curl, each face variable gets
 * a law of its own, whose fluxes are on edges. */
#include "datawarehouse/coarse_fine_rules.h"
#include "runtime/runtime.h"
#include "scheduler/graph/graph.h"

static slv_status add_law(slv_graph *graph, slv_flux_desc desc)
{
    slv_conservation *law = slv_adopt(graph->rt, sizeof *law, NULL);
    if (!law)
        return SLV_NO_MEMORY;
    *law = (slv_conservation){graph->conservations, desc};
    graph->conservations = law;
    graph->rt->declarations++;
    return SLV_OK;
}

static const char *mistake_in_fluxes(const slv_graph *graph, const slv_flux_desc *desc)
{
    const slv_var *var = desc->var;
    if (!var || var->grid->rt != graph->rt || var->particles || var->centering != SLV_CELL ||
        var->type == SLV_INT || var->temporary)
        return "var must be doubles or floats on the cells of a grid of this runtime, and no "
               "temporary";
    if (!isfinite(desc->weight))
        return "the weight is not finite";
    for (int axis = 0; axis < 3; axis++) {
        const slv_var *flux = desc->fluxes[axis];
        if (flux && (flux->grid != var->grid || (int)flux->centering != SLV_FACE_X + axis ||
                     flux->type != var->type || flux->components != var->components))
            return "each flux must lie on the faces of its axis, with the grid, type and "
                   "components of var";
        for (const slv_conservation *law = graph->conservations; law && flux; law = law->next)
            if (law->desc.var == var && law->desc.fluxes[axis] == flux)
                return "a flux counts as the pass leaves it, so each stage needs flux variables "
                       "of its own";
    }
    return desc->fluxes[0] || desc->fluxes[1] || desc->fluxes[2] ? NULL : "it has no flux";
}

slv_status slv_graph_conserve(slv_graph *graph, const slv_flux_desc *desc)
{
    if (!graph)
        return SLV_BAD_INPUT;
    slv_runtime *rt = graph->rt;
    if (slv_failure(rt) || !slv_given(rt, desc, "slv_graph_conserve", "descriptor"))
        return slv_failure(rt);
    const char *mistake = mistake_in_fluxes(graph, desc);
    if (mistake)
        return slv_fail(rt, SLV_BAD_INPUT, "slv_graph_conserve: %s", mistake);
    return add_law(graph, *desc);
}

static const char *mistake_in_edges(const slv_graph *graph, const slv_curl_desc *desc)
{
    const slv_var *first = desc->faces[0];
    const int dimensions = first->grid->info.dimensions;
    if (dimensions == 1)
        return "a 1-D grid has no curl";
    if (!isfinite(desc->weight))
        return "the weight is not finite";
    for (int axis = 0; axis < 3; axis++) {
        const slv_var *edges = desc->edges[axis];
        if (!edges != (dimensions == 2 && axis < 2))
            return "give the edges along all three axes, or in 2-D those along z alone";
        if (edges && (edges->grid != first->grid || (int)edges->centering != SLV_EDGE_X + axis ||
                      edges->type != first->type || edges->components != first->components))
            return "each of the edges must lie along its axis, with the grid, type and components "
                   "of the faces";
        for (const slv_conservation *law = graph->conservations; law && edges; law = law->next)
            if (law->desc.var == desc->faces[axis == 0] && slv_law_has_flux(law, edges))
                return "edges count as the pass leaves them, so each stage needs its own";
    }
    return NULL;
}

slv_status slv_graph_conserve_curl(slv_graph *graph, const slv_curl_desc *desc)
{
    static const char *const who = "slv_graph_conserve_curl";
    if (!graph)
        return SLV_BAD_INPUT;
    slv_runtime *rt = graph->rt;
    if (slv_failure(rt) || !slv_given(rt, desc, who, "descriptor"))
        return slv_failure(rt);
    const char *mistake = !desc->faces[0] || desc->faces[0]->grid->rt != rt
                              ? "the faces must be variables of this runtime"
                              : mistake_in_edges(graph, desc);
    if (mistake)
        return slv_fail(rt, SLV_BAD_INPUT, "%s: %s", who, mistake);
    if (slv_declare_face_field(desc->faces, who))
        return slv_failure(rt);
    for (int face = 0; face < 3 && desc->faces[face]; face++) {
        slv_flux_desc law = {desc->faces[face], .weight = desc->weight};
        for (int axis = 0; axis < 3; axis++)
            law.fluxes[axis] = axis == face ? NULL : desc->edges[3 - face - axis];
        add_law(graph, law);
    }
    return slv_failure(rt);
}
