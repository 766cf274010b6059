#include "scheduler/diagnostics/probes.h"

#include "datawarehouse/operations/read.h"
#include "datawarehouse/refinement/hierarchy.h"

#define TITLE "slv_probes_create"

/* The points around a place: along each axis one, or two with the second's part. */
typedef struct neighbours {
    slv_box points;
    double part[3];
} neighbours;

typedef SLV_LIST(slv_copy_box) box_list;

/* How one field is sampled. Each place's neighbours are gathered, x fastest. */
typedef struct field_plan {
    int levels; /* that had values when it was planned */
    neighbours *around;
    box_list boxes[SLV_MAX_LEVELS][SLV_MAX_ARRAYS];
} field_plan;

struct slv_probes {
    slv_diagnostic base;
    slv_probes_desc desc;
    int value_count;
    int corners;
    slv_memory gathered; /* room for the corners of all its values, as doubles */

    slv_arena arena;
    field_plan *plans; /* NULL until they are planned */
    uint64_t declarations;
};

static void release(void *object)
{
    slv_probes *probe = object;
    slv_memory_free(probe->base.grid->rt, SLV_HOST, &probe->gathered);
    slv_arena_free(&probe->arena);
}

slv_probes *slv_declare_probes(slv_grid *grid, const slv_probes_desc *desc, slv_vars fields,
                               const char *title)
{
    slv_runtime *rt = grid->rt;
    const int points = desc->points ? desc->points : 1;
    for (int axis = 0; axis < grid->info.dimensions; axis++) {
        slv_check_position(grid, axis, desc->at[axis], title);
        if (points > 1)
            slv_check_position(grid, axis, desc->to[axis], title);
        else if (desc->to[axis] != 0)
            slv_fail(rt, SLV_BAD_INPUT, "%s: a line needs at least 2 points", title);
    }
    int64_t components = 0;
    SLV_FOR_EACH (var, fields)
        components += (*var)->components;
    if (points < 1 || components < 1 || points * components > SLV_MAX_PROBE_VALUES)
        slv_fail(rt, SLV_BAD_INPUT,
                 "%s: %d points of %d components; it takes 1 to %d values in all", title, points,
                 (int)components, SLV_MAX_PROBE_VALUES);
    const int corners = 1 << grid->info.dimensions;
    slv_memory gathered = {0};
    if (!slv_failure(rt))
        gathered = slv_memory_allocate(rt, SLV_HOST,
                                       (size_t)(points * components * corners) * sizeof(double), 0);
    slv_probes *probe = slv_declare_diagnostic(
        grid, &(slv_diagnostic_desc){SLV_PROBE_KIND, title, .fields = fields}, sizeof *probe,
        release);
    if (!probe) {
        slv_memory_free(rt, SLV_HOST, &gathered);
        return NULL;
    }
    *probe =
        (slv_probes){probe->base, *desc, points * (int)components, corners, .gathered = gathered};
    probe->desc.points = points;
    return probe;
}

slv_probes *slv_probes_create(slv_grid *grid, const slv_probes_desc *desc)
{
    if (!slv_may_declare(grid, desc, TITLE, true))
        return NULL;
    return slv_declare_probes(grid, desc, slv_listed_fields(grid->rt, desc->fields, TITLE), TITLE);
}

static double coordinate_of(const slv_probes_desc *desc, int place, int axis)
{
    const int last = desc->points - 1;
    if (place == 0 || desc->at[axis] == desc->to[axis])
        return desc->at[axis];
    return (desc->at[axis] * (last - place) + desc->to[axis] * place) / last;
}

static slv_short_text place_text(const slv_probes *probe, int place)
{
    slv_short_text made = {" at ("};
    const int dimensions = probe->base.grid->info.dimensions;
    for (int axis = 0; axis < dimensions; axis++)
        slv_append_text(
            made.text, sizeof made.text, "%s%c",
            slv_rounded_text(coordinate_of(&probe->desc, place, axis), SLV_POSITION_DIGITS).text,
            axis + 1 < dimensions ? ' ' : ')');
    return made;
}

void slv_probes_name_columns(const slv_probes *probe, slv_csv_header *header)
{
    SLV_FOR_EACH (var, probe->base.fields)
        for (int c = 0; c < (*var)->components; c++)
            for (int place = 0; place < probe->desc.points; place++)
                slv_csv_add_column(probe->base.grid->rt, header, slv_component_label(*var, c).text,
                                   place_text(probe, place).text);
}

static neighbours neighbours_of(const slv_probes *probe, const slv_var *var, int place)
{
    const slv_grid_info *info = &var->grid->info;
    const slv_box all = slv_all_points(var->grid, var->stagger);
    neighbours made = {.points = slv_box_at(0, 0, 0)};
    for (int axis = 0; axis < info->dimensions; axis++) {
        double index =
            (coordinate_of(&probe->desc, place, axis) - info->lower[axis]) / info->spacing[axis] -
            (slv_staggered(var->stagger, axis) ? 0 : 0.5);
        if (!info->periodic[axis])
            index = fmin(fmax(index, 0), all.hi[axis] - 1);
        const double below = floor(index + SLV_POSITION_SLACK + (probe->desc.nearest ? 0.5 : 0));
        const bool between = !probe->desc.nearest && index - below > SLV_POSITION_SLACK;
        made.points.lo[axis] = (int)below;
        made.points.hi[axis] = (int)below + 1 + between;
        made.part[axis] = between ? index - below : 0;
    }
    return made;
}

static slv_box held_by(const slv_contact *owner, const slv_var *var, slv_box points)
{
    return slv_box_intersect(points, slv_seen_through(owner, slv_own_points(var, owner->block)));
}

/* False if the variable's level lacks some of the points. */
static bool plan_place(slv_probes *probe, field_plan *it, const slv_var *var, int place)
{
    it->around[place] = neighbours_of(probe, var, place);
    const slv_box points = it->around[place].points;
    const slv_contacts owners =
        slv_blocks_at(&probe->arena, var->grid->layout, var->stagger, points);
    int64_t held = 0;
    SLV_FOR_EACH (owner, owners)
        held += slv_box_volume(held_by(owner, var, points));
    if (held < slv_box_volume(points))
        return false;
    const slv_view corners = {.origin = (int64_t)place * probe->corners - points.lo[0] -
                                        2 * (int64_t)points.lo[1] - 4 * (int64_t)points.lo[2],
                              .strides = {.row = 2, .plane = 4}};
    SLV_FOR_EACH (owner, owners) {
        const slv_box box = held_by(owner, var, points);
        if (!slv_is_own(owner->block) || slv_box_empty(box))
            continue;
        const slv_array array = slv_block_of(var, owner->block);
        slv_view source = slv_array_view(&array, SLV_HOST);
        source.origin = slv_offset(&source, owner->shift[0], owner->shift[1], owner->shift[2]);
        slv_copy_box made;
        slv_copy_between(&(slv_copy){0}, &made, &corners, &source, box);
        SLV_APPEND(&probe->arena, it->boxes[var->grid->depth][owner->block->array], made);
    }
    return true;
}

static void plan(void *context)
{
    slv_probes *probe = context;
    const slv_vars fields = probe->base.fields;
    field_plan *plans = SLV_NEW(&probe->arena, field_plan, fields.count);
    for (int n = 0; n < fields.count; n++) {
        field_plan *it = &plans[n];
        it->levels = slv_levels_with_value(fields.items[n]);
        it->around = SLV_NEW(&probe->arena, neighbours, probe->desc.points);
        for (int place = 0; place < probe->desc.points; place++)
            for (int level = it->levels - 1;
                 level >= 0 && !plan_place(probe, it, slv_var_on(fields.items[n], level), place);)
                level--;
    }
    probe->plans = plans;
}

static void bring_plan_up_to_date(slv_probes *probe)
{
    slv_runtime *rt = probe->base.grid->rt;
    bool outdated = !probe->plans || probe->declarations != rt->declarations;
    for (int n = 0; n < probe->base.fields.count && !outdated; n++)
        outdated = probe->plans[n].levels != slv_levels_with_value(probe->base.fields.items[n]);
    if (!outdated)
        return;
    slv_arena_free(&probe->arena);
    probe->plans = NULL;
    probe->declarations = rt->declarations;
    slv_work_in(rt, &probe->arena, plan, probe, "for a probe");
}

/* Returns whether it gave the GPU work. An array that is valid nowhere holds zeros. */
static bool gather_from(slv_runtime *rt, const slv_array *array, box_list boxes, slv_copy copy)
{
    if (!array->valid || boxes.count == 0)
        return false;
    const slv_space space = array->valid & slv_space_bit(SLV_HOST) ? SLV_HOST : SLV_GPU;
    copy.from = array->memory[space].data;
    copy.from_component = array->strides.component;
    for (int first = 0; first < boxes.count; first += SLV_MOST_UNLISTED_BOXES) {
        copy.boxes = boxes.items + first;
        copy.box_count = slv_min(boxes.count - first, SLV_MOST_UNLISTED_BOXES);
        if (space == SLV_GPU)
            rt->device->calls->copy(rt->device, 0, &copy, 1, NULL);
        else
            slv_copy_on_host(&copy);
    }
    return space == SLV_GPU;
}

static void gather(slv_probes *probe)
{
    slv_runtime *rt = probe->base.grid->rt;
    const size_t bytes = (size_t)probe->value_count * (size_t)probe->corners * sizeof(double);
    double *to = memset(probe->gathered.data, 0, bytes);
    const int64_t each = (int64_t)probe->desc.points * probe->corners;
    bool waits = false;
    for (int n = 0; n < probe->base.fields.count && !slv_failure(rt); n++) {
        const slv_var *var = probe->base.fields.items[n];
        const slv_copy copy = {SLV_COPY_PLAIN, var->type, var->components, .to = to,
                               .to_component = each};
        for (int level = 0; level < probe->plans[n].levels; level++)
            for (int array = 0; array < SLV_MAX_ARRAYS; array++)
                waits |= gather_from(rt, &slv_var_on(var, level)->field.arrays[array],
                                     probe->plans[n].boxes[level][array], copy);
        to += each * var->components;
    }
    if (waits)
        slv_wait_in(rt, SLV_GPU);
    slv_combine_bits(rt, probe->gathered.data, bytes);
}

static double interpolate(const neighbours *around, slv_type type, const void *gathered,
                          int64_t first, int axis)
{
    if (axis < 0)
        return slv_load(type, gathered, first);
    const double below = interpolate(around, type, gathered, first, axis - 1);
    if (around->part[axis] == 0)
        return below;
    const double above = interpolate(around, type, gathered, first + (1 << axis), axis - 1);
    return below + around->part[axis] * (above - below);
}

int slv_probes_sample(slv_probes *probe, double *values, int capacity)
{
    bring_plan_up_to_date(probe);
    gather(probe);
    const int points = probe->desc.points;
    const double *gathered = probe->gathered.data;
    for (int n = 0, done = 0; n < probe->base.fields.count && done < capacity; n++) {
        const slv_var *var = probe->base.fields.items[n];
        const bool known = var->has_value && !slv_failure(var->grid->rt);
        for (int value = 0; value < points * var->components && done < capacity; value++)
            values[done++] = known ? interpolate(&probe->plans[n].around[value % points], var->type,
                                                 gathered, (int64_t)value * probe->corners, 2)
                                   : (double)NAN;
        gathered += (ptrdiff_t)points * var->components * probe->corners;
    }
    return probe->value_count;
}

int slv_probes_measure(slv_probes *probe, double *values, int capacity)
{
    if (!probe)
        return 0;
    slv_runtime *rt = probe->base.grid->rt;
    if (capacity > 0)
        slv_given(rt, values, "slv_probes_measure", "place for the values");
    if (slv_require_inputs(&probe->base, __func__))
        return 0;
    const int count = slv_probes_sample(probe, values, capacity);
    return slv_agree(rt) ? 0 : count;
}
