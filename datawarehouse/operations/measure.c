/* A variable's statistics, and where it went wrong. */
#include "datawarehouse/mesh/family.h"
#include "datawarehouse/operations/read.h"
#include "datawarehouse/particles/set.h"
#include "datawarehouse/refinement/hierarchy.h"
#include "runtime/runtime.h"

#include <stdio.h>
#include <string.h>

typedef struct statistics {
    slv_range components;
    double weight; /* of a point in the sum */
    int64_t count;
    slv_binned sum;
    double min;
    double max;
    uint64_t checksum;
    int64_t first_not_finite; /* a position, as in the checksum */
} statistics;

static double value_at(const slv_array *array, int64_t offset, uint64_t *bits)
{
    const void *data = array->memory[SLV_HOST].data;
    if (array->type == SLV_DOUBLE) {
        memcpy(bits, (const double *)data + offset, sizeof *bits);
    } else {
        uint32_t narrow = 0;
        memcpy(&narrow, (const uint32_t *)data + offset, sizeof narrow);
        *bits = narrow;
    }
    return slv_load(array->type, data, offset);
}

/* All but the sum. False if it is not finite. */
static bool note_value(statistics *found, double value, uint64_t bits, int64_t position)
{
    if (!isfinite(value) && position < found->first_not_finite)
        found->first_not_finite = position;
    found->min = value < found->min ? value : found->min;
    found->max = value > found->max ? value : found->max;
    found->checksum += (bits ^ bits >> 32) * (2 * (uint64_t)position + 1);
    return isfinite(value);
}

static void measure_box(const slv_var *var, const slv_array *array, slv_box own, void *context)
{
    statistics *found = context;
    const slv_range some = found->components;
    found->count += slv_box_volume(own) * (some.end - some.first);
    const slv_view view = slv_array_view(array, SLV_HOST);
    const slv_array whole = slv_array_packed(var->type, var->components, slv_var_box(var));
    const slv_view positions = slv_array_view(&whole, SLV_HOST);
    double batch[512];
    int batched = 0;
    for (int64_t c = some.first; c < some.end; c++) {
        SLV_FOR_BOX (own, i, j, k) {
            const int64_t position =
                slv_offset(&positions, i, j, k) + (c - some.first) * whole.strides.component;
            uint64_t bits = 0;
            const double value =
                value_at(array, slv_offset(&view, i, j, k) + c * view.strides.component, &bits);
            if (!note_value(found, value, bits, position))
                continue;
            batch[batched++] = value * found->weight;
            if (batched == SLV_LENGTH(batch)) {
                slv_binned_add(&found->sum, batch, batched);
                batched = 0;
            }
        }
    }
    slv_binned_add(&found->sum, batch, batched);
}

/* Their order depends on the layout, so a value's position is only its component. */
static void measure_particles(const slv_var *var, statistics *found)
{
    const slv_range some = found->components;
    found->count = var->particles->all.end * (some.end - some.first);
    for (int64_t n = 0; n < var->particles->all.end; n++) {
        for (int64_t c = some.first; c < some.end; c++) {
            uint64_t bits = 0;
            const double value = value_at(&var->field.arrays[0], n * var->components + c, &bits);
            if (!note_value(found, value, bits, c - some.first))
                return;
            slv_binned_add(&found->sum, &value, 1);
        }
    }
}

/* A rank that could not bring the variable to the host takes part, but adds nothing. */
static statistics measure_on_all_ranks(const slv_var *var, slv_range components, bool on_host)
{
    statistics found = {components, .weight = 1, .min = HUGE_VAL, .max = -HUGE_VAL,
                        .first_not_finite = INT64_MAX};
    for (int axis = 0; var->base && axis < 3; axis++)
        found.weight = ldexp(found.weight, slv_finer_by(var->base->grid, var->grid, axis));
    if (on_host && var->particles)
        measure_particles(var, &found);
    else if (on_host)
        slv_visit_points(var, slv_finer_with_value(var) != NULL, measure_box, &found);
    MPI_Comm comm = var->grid->rt->comm;
    int64_t level = 0;
    SLV_MPI(MPI_Allreduce(&found.sum.level, &level, 1, MPI_INT64_T, MPI_MAX, comm));
    slv_binned_raise(&found.sum, level);
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, found.sum.high, SLV_BINS, MPI_INT64_T, MPI_SUM, comm));
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, found.sum.low, SLV_BINS, MPI_INT64_T, MPI_SUM, comm));
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &found.count, 1, MPI_INT64_T, MPI_SUM, comm));
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &found.min, 1, MPI_DOUBLE, MPI_MIN, comm));
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &found.max, 1, MPI_DOUBLE, MPI_MAX, comm));
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &found.checksum, 1, MPI_UINT64_T, MPI_SUM, comm));
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &found.first_not_finite, 1, MPI_INT64_T, MPI_MIN, comm));
    return found;
}

static slv_range all_components(const slv_var *var)
{
    return (slv_range){0, var->components};
}

static bool word_place(const slv_var *var, statistics found, char *where, size_t size)
{
    if (found.first_not_finite == INT64_MAX)
        return false;
    if (var->particles)
        return snprintf(where, size, "\"%s\" is NaN or infinite for one of particles \"%s\"",
                        var->name, var->particles->name) > 0;
    int index[3];
    const int number = (int)(found.components.first +
                             slv_point_of(slv_var_box(var), found.first_not_finite, index));
    char component[128] = "";
    if (var->component_names)
        snprintf(component, sizeof component, " in component \"%.100s\"",
                 var->component_names[number]);
    else if (var->components > 1)
        snprintf(component, sizeof component, " in component %d", number);
    char level[32] = "";
    if (var->grid->hierarchy)
        snprintf(level, sizeof level, " of level %d", var->grid->depth);
    snprintf(where, size, "\"%s\" is NaN or infinite at (%d, %d, %d)%s%s", var->name, index[0],
             index[1], index[2], level, component);
    return true;
}

bool slv_var_find_not_finite(slv_var *var, char *where, size_t size)
{
    return word_place(var,
                      measure_on_all_ranks(var, all_components(var), slv_var_bring_to_host(var)),
                      where, size);
}

void slv_var_note_load(slv_var *var)
{
    if (var->grid->rt->stepping) {
        var->evolved = true;
        return;
    }
    var->loaded = true;
    var->loaded_checksum = measure_on_all_ranks(var, all_components(var), true).checksum;
}

static slv_status measure(slv_var *var, slv_range components, slv_var_stats *stats,
                          const char *call)
{
    slv_runtime *rt = var->grid->rt;
    slv_given(rt, stats, call, "place for the statistics");
    if (slv_prepare_to_look_at(
            var, (slv_public_call){call, var->name, &components, .size = sizeof components}) ||
        !stats)
        return slv_failure(rt);
    statistics all = {.min = HUGE_VAL, .max = -HUGE_VAL};
    for (const slv_var *on_level = var; on_level; on_level = slv_finer_with_value(on_level)) {
        const statistics found = measure_on_all_ranks(on_level, components, true);
        char where[SLV_MESSAGE_SIZE];
        if (word_place(on_level, found, where, sizeof where))
            return slv_fail(rt, SLV_NOT_FINITE, "%s", where);
        all.count += found.count;
        slv_binned_merge(&all.sum, found.sum);
        all.min = fmin(all.min, found.min);
        all.max = fmax(all.max, found.max);
        all.checksum += found.checksum;
    }
    /* Adding 0 makes -0 and +0 alike, whichever was met first. */
    *stats = (slv_var_stats){all.count, slv_binned_value(all.sum), all.min + 0.0, all.max + 0.0,
                             all.checksum};
    return slv_agree(rt);
}

slv_status slv_var_measure(slv_var *var, slv_var_stats *stats)
{
    return var ? measure(var, all_components(var), stats, __func__) : SLV_BAD_INPUT;
}

slv_status slv_var_measure_component(slv_var *var, int component, slv_var_stats *stats)
{
    if (!var)
        return SLV_BAD_INPUT;
    if (component < 0 || component >= var->components)
        slv_fail(var->grid->rt, SLV_BAD_INPUT,
                 "cannot measure component %d of \"%s\", whose components are 0 to %d", component,
                 var->name, var->components - 1);
    return measure(var, (slv_range){component, component + INT64_C(1)}, stats, __func__);
}
