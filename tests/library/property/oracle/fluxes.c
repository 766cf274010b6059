/* Flux correction. Fluxes, weights, time steps and spacings all have few binary digits, so the sums
 * are exact in any order. The arithmetic that limits them has to be the library's. */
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
static void count_at_interface(const world *w, field sides[SLV_EVERY_WALL], const field *flux,
                               int axis, double weight)
{
    const scenario *s = w->s;
    const int level = sides->mesh;
    const double factor = (flux->mesh == level ? -weight : weight) * w->scalars[DT];
    SLV_FOR_BOX (sides->box, i, j, k) {
        const int above[3] = {i, j, k};
        const int below[3] = {i - (axis == 0), j - (axis == 1), k - (axis == 2)};
        const bool enters = is_covered(w, level, below);
        if (enters == is_covered(w, level, above) || (has_walls(s, axis) && above[axis] == 0))
            continue;
        double fluxes[MOST_COMPONENTS];
        (flux->mesh == level ? get_point : average)(flux, above, fluxes);
        add_to(&sides[2 * axis + enters], enters ? above : below, fluxes, factor);
    }
}

static field *corrections_of(pass *p, int level, int variable)
{
    field *sides = p->corrections[level][variable];
    for (int side = 0; side < SLV_EVERY_WALL; side++)
        sides[side] = sides[side].values ? sides[side] : new_field(p->w->s, level, variable);
    return sides;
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

static double factor_of(const field *sums, int side)
{
    return (side % 2 ? 1 : -1) / spacing_of(sums->s, sums->mesh, side / 2);
}

/* One component of a coarse cell beside the next level, and of the fine cells across the face. */
typedef struct meeting {
    double before, corrected, fine, mean;
    double sign, least;
    double part; /* of the way to the mean, that keeps the sign */
} meeting;

static meeting meeting_of(const field *fine, slv_box inside, int c, double before, double change,
                          double weight)
{
    meeting it = {before, before + change, .fine = mean_in(fine, inside, c)};
    it.mean = (weight * it.corrected + it.fine) / (weight + 1);
    it.sign = before > 0 || (before == 0 && it.corrected < 0) ? 1 : -1;
    it.least = fabs(before) / 65536;
    const double corrected = it.sign * it.corrected;
    const double mean = it.sign * it.mean;
    bool helps = corrected < it.least && mean >= 0 && mean > corrected;
    SLV_FOR_BOX (inside, i, j, k)
        helps = helps && it.sign * *element(fine, (int[3]){i, j, k}, c) >= 0;
    it.part = !helps ? 0 : mean > it.least ? (it.least - corrected) / (mean - corrected) : 1;
    return it;
}

static int count_covered_neighbours(const world *w, int level, const int cell[3])
{
    int count = 0;
    for (int side = 0; side < 2 * w->s->dimensions; side++) {
        int beside[3] = {cell[0], cell[1], cell[2]};
        beside[side / 2] += side % 2 ? 1 : -1;
        count += is_covered(w, level, beside);
    }
    return count;
}

static slv_box cells_across(const world *w, int level, const int cell[3], int side)
{
    slv_box inside;
    for (int axis = 0; axis < 3; axis++) {
        const int ratio = ratio_to_coarser(w->s, level, axis);
        const bool across = axis == side / 2;
        const int depth = across && ratio > 2 && level + 1 < w->levels ? 2 : ratio;
        inside.lo[axis] = cell[axis] * ratio + (!across ? 0 : side % 2 ? -depth : ratio);
        inside.hi[axis] = inside.lo[axis] + depth;
    }
    return inside;
}

static void limit_at(const world *w, const field *sums, const int cell[3], int side)
{
    const field *coarse = &w->fields[sums->mesh][sums->variable];
    const field *fine = &w->fields[sums->mesh + 1][sums->variable];
    const slv_var_desc *desc = desc_of(fine);
    const int axis = side / 2;
    const int faces = count_covered_neighbours(w, sums->mesh, cell);
    const slv_box inside = cells_across(w, fine->mesh, cell, side);
    const double per_flux = faces * factor_of(sums, side);
    const double weight = (double)ratio_to_coarser(w->s, fine->mesh, axis) /
                          (faces * (inside.hi[axis] - inside.lo[axis]));
    meeting all[MOST_COMPONENTS];
    double most = 0;
    double step = 0;
    double variation = 0;
    for (int c = 0; c < desc->components; c++) {
        const meeting it = all[c] = meeting_of(fine, inside, c, *element(coarse, cell, c),
                                               per_flux * *element(sums, cell, c), weight);
        most = fmax(most, it.part);
        step += (it.before + it.fine < 0 ? -1 : 1) * (it.corrected - it.fine);
        variation += fabs(it.corrected - it.fine);
    }
    for (int c = 0; c < desc->components; c++) {
        const meeting it = all[c];
        const double part = fabs(step) < 1e-3 * variation ? most : it.part;
        if (part == 0)
            continue;
        SLV_FOR_BOX (inside, i, j, k) {
            double *value = element(fine, (int[3]){i, j, k}, c);
            *value = rounded_to(desc->type, (1 - part) * *value + part * it.mean);
        }
        double value = (1 - part) * it.corrected + part * it.mean;
        if (it.part > 0 && it.sign * it.mean > it.least)
            value = it.sign * fmax(it.sign * value, it.least);
        *element(sums, cell, c) = rounded_to(desc->type, (value - it.before) / per_flux);
    }
}

void limit_corrections(const pass *p, int level)
{
    for (int variable = 0; variable < MOST_VARIABLES; variable++) {
        for (int side = 0; side < SLV_EVERY_WALL; side++) {
            const field *sums = &p->coarser->corrections[level - 1][variable][side];
            SLV_FOR_BOX (sums->box, i, j, k)
                if (has_point(sums, (int[3]){i, j, k}))
                    limit_at(p->w, sums, (int[3]){i, j, k}, side);
        }
    }
}

void correct_fluxes(const pass *p, int level)
{
    for (int variable = 0; variable < MOST_VARIABLES; variable++) {
        double *values = p->w->fields[level][variable].values;
        for (int side = 0; side < SLV_EVERY_WALL; side++) {
            const field *sums = &p->corrections[level][variable][side];
            for (int n = 0; sums->values && n < volume_of(sums->box) * desc_of(sums)->components;
                 n++)
                if (!isnan(sums->values[n]))
                    values[n] = rounded_to(desc_of(sums)->type,
                                           values[n] + factor_of(sums, side) * sums->values[n]);
        }
    }
}
