#include "scheduler/emit/source/reads.h"

#include "scheduler/emit/source/ring.h"

/* One use of a member that is evaluated at some offset. */
typedef struct input {
    slv_writer *w;
    const slv_member *member;
    const int *at;
    int number; /* of its operand */
    const slv_operand *operand;
    slv_operand_state *state;
    slv_box far, near;
} input;

static input input_of(slv_writer *w, const slv_member *member, int use, const int at[3])
{
    const slv_stencil stencil = slv_stencil_of_read(member->task, &member->task->desc.uses[use]);
    const int number = member->subjects[use];
    return (input){w,
                   member,
                   at,
                   number,
                   &w->group->operands.items[number],
                   &w->operands[number],
                   slv_offsets_in(stencil.far),
                   slv_offsets_in(stencil.near)};
}

static bool is_declared(const input *it, const int offset[3])
{
    int far_axes = 0;
    for (int axis = 0; axis < 3; axis++)
        far_axes += offset[axis] < it->near.lo[axis] || offset[axis] >= it->near.hi[axis];
    return far_axes <= 1 && slv_box_contains(it->far, slv_box_at(offset[0], offset[1], offset[2]));
}

/* How many planes ago a march made the values at this offset along it. */
static int age_of(const input *it, int offset)
{
    const int along = it->w->along;
    slv_version *version = it->state->version;
    const int age = version->writer->offsets.hi[along] - 1 - it->at[along] - offset;
    version->oldest = slv_max(version->oldest, age);
    return age;
}

/* The operand's offsets from any of the thread's rows, and the plane after those. */
static slv_box places_of(const slv_writer *w, int operand)
{
    slv_box places = w->group->operands.items[operand].offsets;
    places.hi[1] += w->group->rows - 1;
    places.hi[2]++;
    return places;
}

static const char *loaded_value(slv_writer *w, int operand, const int place[3], int component)
{
    slv_operand_state *state = &w->operands[operand];
    state->stem = state->stem ? state->stem : slv_words(w, "l%d", w->names++);
    return slv_words(w, "%s_%d_%d", state->stem, slv_number_in(places_of(w, operand), place),
                     component);
}

/* Of a march: what the thread has made itself, in one of its rows. */
static const char *in_register(const input *it, int offset, int row, int component)
{
    return slv_words(it->w, "v%d_%d[%d]", it->state->version->number,
                     age_of(it, offset) * it->w->group->rows + row, component);
}

/* The same for the thread that is so far away along x and y. */
static const char *in_plane(const input *it, int offset, int row, int component, int x, int y)
{
    slv_writer *w = it->w;
    const int first = it->state->first_planes[offset - it->state->first_offset];
    return slv_words(w, "((%s *)PLANE(%d, %d))[thread%+d%+d * %s]",
                     slv_type_name(it->operand->var->type), w->exchanges - 1,
                     first + component * w->group->rows + row, x, y, SLV_OF_PART(w, width));
}

static const char *value_at(const input *it, const int offset[3], int component)
{
    slv_writer *w = it->w;
    const slv_version *version = it->state->version;
    const int place[3] = {it->at[0] + offset[0], it->at[1] + offset[1], it->at[2] + offset[2]};
    if (!version)
        return loaded_value(w, it->number, place, component);
    if (w->along < 0)
        return slv_words(w, "v%d_%d[%d]", version->number,
                         slv_number_in(version->writer->offsets, place), component);
    const int rows = w->group->rows;
    const int y = w->along == 2 ? place[1] : 0;
    const int row = (y % rows + rows) % rows;
    return place[0] || y != row
               ? in_plane(it, offset[w->along], row, component, place[0], (y - row) / rows)
               : in_register(it, offset[w->along], row, component);
}

static void load(const input *it, const int offset[3])
{
    slv_writer *w = it->w;
    const int place[3] = {it->at[0] + offset[0], it->at[1] + offset[1], it->at[2] + offset[2]};
    if (!it->state->loaded)
        it->state->loaded = SLV_NEW(&w->c->scratch, bool, slv_box_volume(places_of(w, it->number)));
    bool *loaded = &it->state->loaded[slv_number_in(places_of(w, it->number), place)];
    for (int c = 0; c < it->operand->var->components && !*loaded; c++) {
        const char *element = it->operand->in_ring && !w->produces
                                  ? slv_ring_element(w, it->number, place, c)
                                  : slv_element_at(w, it->number, place, c);
        if (w->group->rows > 1 && place[0] == 0 && place[1] >= 0 && place[1] < w->group->rows)
            it->state->column =
                slv_box_around(it->state->column, slv_box_at(0, place[1], place[2]));
        else
            SLV_SAY(w, "const %s %s = %s;\n", slv_type_name(it->operand->var->type),
                    value_at(it, offset, c), element);
        if (w->produces && w->plan->is_long) /* for its next plane */
            SLV_SAY(w, "if (prefetches) PREFETCH(&%s + %s);\n", element,
                    w->plan->along == 2 ? SLV_OF_PART(w, plane) : SLV_OF_PART(w, row));
    }
    *loaded = true;
}

static void carry_value(slv_writer *w, slv_column_step step, int operand, const int at[3], int c)
{
    const bool is_ahead = at[2] == w->operands[operand].column.hi[2];
    const char *name = loaded_value(w, operand, at, c);
    if (step == SLV_DECLARE_COLUMNS)
        SLV_SAY(w, "%s %s;\n", slv_type_name(w->group->operands.items[operand].var->type), name);
    else if (step == SLV_SHIFT_COLUMNS ? !is_ahead : is_ahead == (step == SLV_LOAD_AHEAD))
        SLV_SAY(w, "%s = %s;\n", name,
                step == SLV_SHIFT_COLUMNS
                    ? loaded_value(w, operand, (int[3]){0, at[1], at[2] + 1}, c)
                    : slv_element_at(w, operand, at, c));
}

void slv_carry_columns(slv_writer *w, slv_column_step step)
{
    for (int n = 0; n < w->group->operands.count; n++) {
        slv_box column = w->operands[n].column;
        column.hi[2] += !slv_box_empty(column);
        SLV_FOR_BOX (column, i, j, k)
            for (int c = 0; c < w->group->operands.items[n].var->components; c++)
                carry_value(w, step, n, (int[3]){i, j, k}, c);
    }
}

void slv_prefetch_inputs(slv_writer *w, int planes)
{
    const int last = w->group->grid->info.dimensions - 1;
    for (int n = 0; n < w->group->operands.count; n++) {
        const slv_operand *operand = &w->group->operands.items[n];
        for (int row = 0; last > 0 && w->operands[n].loaded && row < w->group->rows; row++) {
            int at[3] = {0, row, 0};
            at[last] = operand->offsets.hi[last] - 1 + planes;
            for (int c = 0; c < operand->var->components; c++)
                SLV_SAY(w, "PREFETCH(&%s);\n", slv_element_at(w, n, at, c));
        }
    }
}

void slv_copy_into_ring(slv_writer *w)
{
    const int here[3] = {0};
    for (int n = 0; n < w->group->operands.count; n++) {
        const slv_operand *operand = &w->group->operands.items[n];
        if (!operand->in_ring || slv_last_producer_of(w->group, n) >= 0)
            continue;
        const input it = {w, .at = here, n, operand, .state = &w->operands[n]};
        load(&it, here);
        for (int c = 0; c < operand->var->components; c++)
            slv_say_in(w, &w->stores, "%s = %s;\n", slv_ring_element(w, n, here, c),
                       loaded_value(w, n, here, c));
    }
}

/* Puts the thread's values at one offset along the march where its neighbours can read them. */
static void share(const input *it, int offset, int *planes)
{
    slv_writer *w = it->w;
    slv_operand_state *state = it->state;
    if (*planes == 0)
        SLV_SAY(w, "if (POOLS == 1) SYNC();\n");
    w->exchanges += *planes == 0;
    if (state->shared_by != it->member) {
        const int count = slv_box_length(it->operand->offsets, w->along);
        state->shared_by = it->member;
        state->first_offset = it->operand->offsets.lo[w->along] - it->at[w->along];
        state->first_planes =
            memset(SLV_NEW(&w->c->scratch, int, count), -1, (size_t)count * sizeof(int));
    }
    int *first = &state->first_planes[offset - state->first_offset];
    if (*first >= 0)
        return;
    *first = *planes;
    *planes += it->operand->var->components * w->group->rows;
    for (int c = 0; c < it->operand->var->components; c++)
        for (int row = 0; row < w->group->rows; row++)
            SLV_SAY(w, "%s = %s;\n", in_plane(it, offset, row, c, 0, 0),
                    in_register(it, offset, row, c));
}

static bool has_input(const slv_member *member, int use)
{
    return member->task->desc.uses[use].var && member->task->desc.uses[use].access != SLV_COMPUTES;
}

void slv_load_inputs(slv_writer *w, const slv_member *member, const int at[3])
{
    for (int use = 0; use < member->task->use_count; use++) {
        if (!has_input(member, use))
            continue;
        const input it = input_of(w, member, use, at);
        SLV_FOR_BOX (it.far, i, j, k)
            if (!it.state->version && is_declared(&it, (int[3]){i, j, k}))
                load(&it, (int[3]){i, j, k});
    }
}

void slv_share_inputs(slv_writer *w, const slv_member *member, const int at[3])
{
    int planes = 0;
    for (int use = 0; use < member->task->use_count; use++) {
        if (!has_input(member, use))
            continue;
        const input it = input_of(w, member, use, at);
        SLV_FOR_BOX (it.far, i, j, k) {
            const int offset[3] = {i, j, k};
            if (it.state->version && is_declared(&it, offset) && (i || (w->along == 2 && j)))
                share(&it, offset[w->along], &planes);
        }
    }
    if (planes > 0)
        SLV_SAY(w, "SYNC();\n");
    w->most_planes = slv_max(w->most_planes, planes);
}

const char *slv_input_at_point(slv_writer *w, const slv_member *member, int use, const int at[3],
                               int component)
{
    const input it = input_of(w, member, use, at);
    return value_at(&it, (int[3]){0}, component);
}

/* Makes the element of local array `name` at one offset a ghost of this layer. */
static void make_ghost(const input *it, int name, slv_side side, const slv_wall_layer *layer,
                       const int offset[3])
{
    slv_writer *w = it->w;
    const slv_var *var = it->operand->var;
    const slv_wall_desc *wall = layer->wall;
    const char *type = slv_type_name(var->type);
    const int volume = (int)slv_box_volume(it->far);
    const int ghost = slv_number_in(it->far, offset);
    const int *to = layer->to_mirror;
    const int mirror =
        slv_number_in(it->far, (int[3]){offset[0] + to[0], offset[1] + to[1], offset[2] + to[2]});
    if (wall->kernel) {
        const char *values = "";
        for (int n = 2; n < wall->kernel->arg_count; n++)
            values = slv_words(
                w, "%s, {%s}", values,
                slv_value_of_use(w, &wall->uses[n - 2], &it->operand->walls[side]->views[n]));
        const int *at = it->at;
        SLV_SAY(w, "%s ghost[%d] = {0};\n", type, var->components);
        SLV_SAY(w,
                "const slv_point_arg args[] = {{&in%d[%d], 0, 0, %d, %d}, {ghost, 0, 0, 0, "
                "%d}%s};\n%sargs);\n",
                name, mirror, volume, var->components, var->components, values,
                slv_call_of(w, wall->kernel, var->stagger,
                            (int[3]){at[0] + offset[0], at[1] + offset[1], at[2] + offset[2]}));
    }
    for (int c = layer->component; c < layer->component + layer->components; c++)
        SLV_SAY(w, "in%d[%d] = %s;\n", name, ghost + c * volume,
                wall->kernel ? slv_words(w, "ghost[%d]", c)
                : !slv_mirrors(var, side)
                    ? "0"
                    : slv_words(w, "(%s)(%a * (double)in%d[%d] + %a)", type, layer->scale, name,
                                mirror + c * volume, layer->shift));
}

/* A declared read is symmetric about the point, so it holds the mirror image of any of its ghosts.
 */
static void apply_layer(const input *it, int name, slv_side side, int depth)
{
    const slv_var *var = it->operand->var;
    const slv_wall_layer layer = slv_wall_layer_from(var, SLV_ALL_INDICES, side, depth, 0);
    const int axis = (int)side / 2;
    const int *at = it->at;
    const int *to = layer.to_mirror;
    SLV_FOR_BOX (it->far, i, j, k) {
        const int offset[3] = {i, j, k};
        const int reader = layer.ghosts.lo[axis] - offset[axis];
        const char *is_ghost =
            slv_is_within(it->w, layer.ghosts, (int[3]){at[0] + i, at[1] + j, at[2] + k});
        if (!is_ghost || !is_declared(it, offset) || reader < it->member->region.lo[axis] ||
            reader >= it->member->region.hi[axis] ||
            (slv_mirrors(it->operand->var, side) &&
             !is_declared(it, (int[3]){i + to[0], j + to[1], k + to[2]})))
            continue;
        SLV_SAY(it->w, "if (%s) {\n", slv_test_of(it->w, "%s", is_ghost));
        for (int c = 0; c < var->components;) {
            const slv_wall_layer some = slv_wall_layer_from(var, SLV_ALL_INDICES, side, depth, c);
            make_ghost(it, name, side, &some, offset);
            c += some.components;
        }
        SLV_SAY(it->w, "}\n");
    }
}

const char *slv_gather_input(slv_writer *w, const slv_member *member, int use, const int at[3],
                             bool has_walls)
{
    const input it = input_of(w, member, use, at);
    const slv_var *var = it.operand->var;
    const int name = w->names++;
    const int volume = (int)slv_box_volume(it.far);
    SLV_SAY(w, "%s in%d[%d];\n", slv_type_name(var->type), name, volume * var->components);
    SLV_FOR_BOX (it.far, i, j, k) {
        const int offset[3] = {i, j, k};
        for (int c = 0; c < var->components && is_declared(&it, offset); c++)
            SLV_SAY(w, "in%d[%d] = %s;\n", name, slv_number_in(it.far, offset) + c * volume,
                    value_at(&it, offset, c));
    }
    const bool is_result = it.state->version || (w->produced && w->produced[it.number].version);
    for (slv_side side = 0; side < SLV_EVERY_WALL && is_result && has_walls; side++)
        for (int depth = 1; depth <= it.operand->depths[side]; depth++)
            apply_layer(&it, name, side, depth);
    const int row = slv_box_length(it.far, 0);
    const slv_strides strides =
        slv_strides_on(var->grid, (slv_strides){row, (int64_t)row * slv_box_length(it.far, 1), 0});
    return slv_words(w, "{&in%d[%d], %d, %d, %d, %d}", name, slv_number_in(it.far, (int[3]){0}),
                     (int)strides.row, (int)strides.plane, volume, var->components);
}
