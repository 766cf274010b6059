#include "property/oracle/field.h"

#include <stdlib.h>

static size_t count_of(const field *f)
{
    return (size_t)volume_of(f->box) * (size_t)desc_of(f)->components;
}

static field allocated(field f)
{
    f.values = malloc(count_of(&f) * sizeof *f.values);
    if (!f.values)
        abort();
    return f;
}

field new_field(const scenario *s, int mesh, int variable)
{
    const field f = allocated((field){s, mesh, variable, .box = points_of(s, mesh, variable)});
    for (size_t n = count_of(&f); n > 0; n--)
        f.values[n - 1] = NAN;
    return f;
}

field copy_of(const field *original)
{
    if (!original->values)
        return *original;
    const field copy = allocated(*original);
    memcpy(copy.values, original->values, count_of(&copy) * sizeof *copy.values);
    return copy;
}

void free_field(field *f)
{
    free(f->values);
    f->values = NULL;
}

double *element(const field *f, const int point[3], int c)
{
    int at = c;
    for (int axis = 2; axis >= 0; axis--) {
        const int count = f->box.hi[axis];
        const int index = point[axis];
        at = at * count + (index >= 0 && index < count ? index : wrapped(index, count));
    }
    return &f->values[at];
}

bool has_point(const field *f, const int point[3])
{
    return !isnan(*element(f, point, 0));
}

void get_point(const field *f, const int point[3], double *values)
{
    for (int c = 0; c < desc_of(f)->components; c++)
        values[c] = *element(f, point, c);
}

void set_point(const field *f, const int point[3], const double *values)
{
    for (int c = 0; c < desc_of(f)->components; c++)
        *element(f, point, c) = rounded_to(desc_of(f)->type, values[c]);
}

double rounded_to(slv_type type, double value)
{
    return type == SLV_INT ? (double)(int)value : type == SLV_FLOAT ? (double)(float)value : value;
}

void pin(const field *f, const int point[3], double *values)
{
    for (int side = 0; side < SLV_EVERY_WALL; side++) {
        const wall_plan *wall = &f->s->variables[f->variable].walls[side];
        const int axis = side / 2;
        if (wall->kind != SLV_DIRICHLET || !is_staggered(f->s, f->variable, axis) ||
            point[axis] != (side % 2 ? f->box.hi[axis] - 1 : 0))
            continue;
        for (int c = 0; c < desc_of(f)->components; c++)
            values[c] = wall->value / 4.0;
    }
}
