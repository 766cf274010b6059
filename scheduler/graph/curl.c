/* Checks and keeps what users declare of curls. Each face variable gets a law of its own, whose
 * fluxes are on edges. */
#include "datawarehouse/coarse_fine_rules.h"
#include "runtime/runtime.h"
#include "scheduler/graph/graph.h"

static const char *fault_of_edges(const slv_graph *graph, const slv_curl_desc *desc)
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
    const char *fault = !desc->faces[0] || desc->faces[0]->grid->rt != rt
                            ? "the faces must be variables of this runtime"
                            : fault_of_edges(graph, desc);
    if (fault)
        return slv_fail(rt, SLV_BAD_INPUT, "%s: %s", who, fault);
    if (slv_declare_face_field(desc->faces, who))
        return slv_failure(rt);
    for (int face = 0; face < 3 && desc->faces[face]; face++) {
        slv_conservation *law = slv_adopt(rt, sizeof *law, NULL);
        if (!law)
            return SLV_NO_MEMORY;
        *law = (slv_conservation){graph->conservations,
                                  .desc = {desc->faces[face], .weight = desc->weight}};
        for (int axis = 0; axis < 3; axis++)
            law->desc.fluxes[axis] = axis == face ? NULL : desc->edges[3 - face - axis];
        graph->conservations = law;
    }
    rt->declarations++;
    return SLV_OK;
}
