#include "property/oracle/world.h"

#include <stdlib.h>

static const double zeros[MOST_COMPONENTS];

void begin_world(world *w, const scenario *s)
{
    *w = (world){s, .levels = 1, .scalars[BIRTHS] = BORN_AT_ONCE};
    for (int scalar = FIRST_REDUCTION; scalar < SCALARS; scalar++)
        w->scalars[scalar] = scalar;
    for (int variable = 0; variable < s->variable_count; variable++) {
        const int mesh = s->variables[variable].mesh;
        const field *f = &w->fields[mesh][variable];
        w->fields[mesh][variable] = new_field(s, mesh, variable);
        SLV_FOR_BOX (f->box, i, j, k)
            set_point(f, (int[3]){i, j, k}, zeros);
    }
}

void free_world(world *w)
{
    for (int mesh = 0; mesh < MESHES; mesh++)
        for (int variable = 0; variable < MOST_VARIABLES; variable++)
            free_field(&w->fields[mesh][variable]);
    free(w->particles);
}

size_t cell_in_mask(const scenario *s, int level, const int cell[3])
{
    int before = 0;
    for (int coarser = 0; coarser < level; coarser++)
        before += s->cells[coarser][0] * s->cells[coarser][1] * s->cells[coarser][2];
    const int *cells = s->cells[level];
    return (size_t)before + (size_t)(cell[0] + cells[0] * (cell[1] + cells[1] * cell[2]));
}

size_t mask_size(const scenario *s)
{
    return cell_in_mask(s, MOST_LEVELS, (int[3]){0});
}

bool has_cell(const world *w, int mesh, const int cell[3])
{
    int inside[3];
    for (int axis = 0; axis < 3; axis++) {
        inside[axis] = wrapped(cell[axis], w->s->cells[mesh][axis]);
        if (inside[axis] != cell[axis] && has_walls(w->s, axis))
            return false;
    }
    return mesh == 0 || mesh == RELATIVE || w->mask[cell_in_mask(w->s, mesh, inside)];
}

static void first_child(const scenario *s, int level, const int point[3], int child[3])
{
    for (int axis = 0; axis < 3; axis++)
        child[axis] = point[axis] * ratio_to_coarser(s, level + 1, axis);
}

bool is_covered(const world *w, int mesh, const int cell[3])
{
    if (mesh + 1 >= w->levels)
        return false;
    int child[3];
    first_child(w->s, mesh, cell, child);
    return has_cell(w, mesh + 1, child);
}

bool counts(const world *w, int mesh, const int point[3])
{
    int cell[3];
    for (int axis = 0; axis < 3; axis++)
        cell[axis] = smaller(point[axis], w->s->cells[mesh][axis] - 1);
    return w->levels == 1 || (has_cell(w, mesh, cell) && !is_covered(w, mesh, cell));
}

/* A level has all the faces and nodes around its cells. */
static void mark_points(const world *w, const field *f)
{
    const scenario *s = w->s;
    const slv_box cells = points_of(s, f->mesh, NONE);
    slv_box around = {0};
    for (int axis = 0; axis < 3; axis++)
        around.hi[axis] = 1 + is_staggered(s, f->variable, axis);
    const int width = is_per_patch(s, f->variable) ? s->refinement.desc.patch : 1;
    const bool *has = &w->mask[cell_in_mask(s, f->mesh, cells.lo)];
    SLV_FOR_BOX (cells, i, j, k)
        if (*has++)
            SLV_FOR_BOX (around, x, y, z)
                set_point(f, (int[3]){i / width + x, j / width + y, k / width + z}, zeros);
}

static void value_from_coarser(const field *coarse, const int point[3], double *values)
{
    const scenario *s = coarse->s;
    if (!is_per_patch(s, coarse->variable)) {
        interpolate(coarse, point, values);
        return;
    }
    int patch[3];
    for (int axis = 0; axis < 3; axis++)
        patch[axis] = patch_of_point(s, coarse->mesh, axis,
                                     point[axis] * s->refinement.desc.patch /
                                         ratio_to_coarser(s, coarse->mesh + 1, axis));
    get_point(coarse, patch, values);
}

static void move_field(world *w, int level, int variable)
{
    field *f = &w->fields[level][variable];
    field old = *f;
    *f = new_field(w->s, level, variable);
    mark_points(w, f);
    SLV_FOR_BOX (f->box, i, j, k) {
        const int point[3] = {i, j, k};
        double values[MOST_COMPONENTS];
        if (!has_point(f, point) || desc_of(f)->temporary)
            continue;
        if (old.values && has_point(&old, point))
            get_point(&old, point, values);
        else
            value_from_coarser(&w->fields[level - 1][variable], point, values);
        set_point(f, point, values);
    }
    free_field(&old);
}

void regrid(world *w, const bool *mask)
{
    const scenario *s = w->s;
    w->mask = mask;
    w->levels = 1;
    for (int level = 1; level < s->refinement.desc.levels; level++) {
        const slv_box cells = points_of(s, level, NONE);
        if (memchr(&mask[cell_in_mask(s, level, cells.lo)], true, (size_t)volume_of(cells)))
            w->levels = level + 1;
        for (int variable = 0; variable < s->variable_count; variable++)
            if (s->variables[variable].mesh == 0)
                move_field(w, level, variable);
    }
}

void average_down(const world *w, int level, variable_set variables)
{
    for (int variable = 0; variable < w->s->variable_count; variable++) {
        const field *coarse = &w->fields[level][variable];
        if (!(variables & variable_bit(variable)) || !coarse->values ||
            is_per_patch(w->s, variable))
            continue;
        SLV_FOR_BOX (coarse->box, i, j, k) {
            const int point[3] = {i, j, k};
            int child[3];
            first_child(w->s, level, point, child);
            if (!has_point(&w->fields[level + 1][variable], child))
                continue;
            double values[MOST_COMPONENTS];
            average(&w->fields[level + 1][variable], point, values);
            set_point(coarse, point, values);
        }
    }
}

double value_read(const world *w, int mesh, int variable, const int point[3], int c)
{
    const field *f = &w->fields[mesh][variable];
    if (has_point(f, point) || is_per_patch(w->s, variable))
        return *element(f, point, c);
    int under[3];
    for (int axis = 0; axis < 3; axis++)
        under[axis] = point[axis] / ratio_to_coarser(w->s, mesh, axis);
    return value_read(w, mesh - 1, variable, under, c);
}
