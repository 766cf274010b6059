/* Flux correction. Fluxes, weights, time steps and spacings all have few binary digits, so the sums
 * are exact in any order. */
#include "property/oracle/pass.h"

static double weight_of(const graph_plan *graph, const law_plan *law, int axis)
{
    for (const law_plan *other = graph->laws; other < graph->laws + graph->law_count; other++)
        if (other->variable == law->variable && other->fluxes[axis] != NONE && other->weight != 0)
            return law->weight;
    return 1;
}

static void add_to(field *sums, const int cell[3], const double *fluxes, double factor)
{
    for (int c = 0; c < desc_of(sums)->components; c++) {
        double *sum = element(sums, cell, c);
        *sum = (isnan(*sum) ? 0 : *sum) + factor * fluxes[c];
    }
}

/* The cells beside the next level give back their own level's fluxes, and take the next one's. */
static void count_at_interface(const world *w, field *sums, const field *flux, int axis,
                               double weight)
{
    const scenario *s = w->s;
    const int level = sums->mesh;
    const double factor =
        (flux->mesh == level ? -weight : weight) * w->scalars[DT] / spacing_of(s, level, axis);
    SLV_FOR_BOX (sums->box, i, j, k) {
        const int above[3] = {i, j, k};
        const int below[3] = {i - (axis == 0), j - (axis == 1), k - (axis == 2)};
        const bool enters = is_covered(w, level, below);
        if (enters == is_covered(w, level, above) || (has_walls(s, axis) && above[axis] == 0))
            continue;
        double fluxes[MOST_COMPONENTS];
        (flux->mesh == level ? get_point : average)(flux, above, fluxes);
        add_to(sums, enters ? above : below, fluxes, enters ? factor : -factor);
    }
}

static field *corrections_of(pass *p, int level, int variable)
{
    field *sums = &p->corrections[level][variable];
    if (!sums->values)
        *sums = new_field(p->w->s, level, variable);
    return sums;
}

void count_fluxes(pass *p, int level)
{
    const world *w = p->w;
    const graph_plan *graph = &w->s->graphs[p->graph];
    for (const law_plan *law = graph->laws; law < graph->laws + graph->law_count; law++) {
        for (int axis = 0; axis < 3; axis++) {
            if (law->fluxes[axis] == NONE)
                continue;
            const field *flux = &w->fields[level][law->fluxes[axis]];
            const double weight = weight_of(graph, law, axis);
            if (level + 1 < w->levels)
                count_at_interface(w, corrections_of(p, level, law->variable), flux, axis, weight);
            if (level > 0)
                count_at_interface(w, corrections_of(p->coarser, level - 1, law->variable), flux,
                                   axis, weight);
        }
    }
}

void correct_fluxes(const pass *p, int level)
{
    for (int variable = 0; variable < MOST_VARIABLES; variable++) {
        const field *sums = &p->corrections[level][variable];
        for (int n = 0; sums->values && n < volume_of(sums->box) * desc_of(sums)->components; n++)
            if (!isnan(sums->values[n]))
                p->w->fields[level][variable].values[n] += sums->values[n];
    }
}
