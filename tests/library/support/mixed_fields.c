#include "support/mixed_fields.h"

#include "datawarehouse/variable.h"

#include <stdlib.h>

static const slv_refined_region regions[] = {{1, {0.8, -1, 0}, {1.6, -0.1, 0.3}},
                                             {1, {2.3, 0.5, 0}, {2.5, 1, 1}},
                                             {2, {1, -1, 0}, {1.2, -0.7, 0.1}}};

/* The patches are no multiples of any ratio. */
static const struct shape {
    int cells[3];
    int patch[3];
    bool periodic[3];
    int levels;
    bool cylindrical;
} shapes[MIXED_SHAPES] = {
    {{16, 8, 8}, {5, 3, 3}, {true, false, true}, 1, false},
    {{32, 16}, {7, 5}, {false, true}, 3, true},
    {{8, 8, 8}, {3, 3, 5}, {false, true, false}, 2, false},
    {{32}, {3}, {true}, 3, false},
    {{128, 128}, {50, 33}, {false, false}, 1, true},
};

static slv_status fill_irregularly(const slv_patch *patch)
{
    const slv_var *var = patch->user;
    const slv_view *view = patch->views;
    const int *cells = patch->geometry->cells;
    for (int c = 0; c < var->components; c++) {
        SLV_FOR_BOX (patch->box, i, j, k) {
            uint64_t bits = (uint64_t)cells[0] + (uint64_t)(c + 2 * var->id);
            for (int axis = 0; axis < 3; axis++) {
                const int index = (int[3]){i, j, k}[axis];
                bits += (uint64_t)(var->grid->info.periodic[axis] ? index % cells[axis] : index);
                bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
            }
            slv_store_as(var->type, view->data,
                         slv_offset(view, i, j, k) + c * view->strides.component,
                         ldexp((double)(bits >> 11), -50));
        }
    }
    return SLV_OK;
}

static void leave_on_gpu(slv_runtime *rt, slv_var *var)
{
    for (; var && rt->device; var = var->finer) {
        SLV_FOR_EACH (block, var->grid->layout->own) {
            slv_array *array = &var->field.arrays[block->array];
            if (block->space == SLV_GPU && slv_array_bring(rt, array, SLV_GPU))
                array->valid = slv_space_bit(SLV_GPU);
        }
    }
}

mixed make_mixed(slv_runtime *rt, int shape)
{
    const struct shape *of = &shapes[shape];
    slv_grid_desc desc = {.lower = {0.5, -1, 0}, .upper = {2.5, 1, 1}};
    for (int axis = 0; axis < 3; axis++) {
        desc.cells[axis] = of->cells[axis];
        desc.patch[axis] = rt->ranks > 1 ? of->patch[axis] : 0;
        desc.periodic[axis] = of->periodic[axis];
    }
    mixed it = {rt, slv_grid_create(rt, &desc), .cylindrical = of->cylindrical,
                .fill = slv_graph_create(rt, "fill")};
    if (of->cylindrical)
        slv_grid_set_metric(it.grid, slv_cylindrical, NULL);
    if (of->levels > 1)
        ADAPT(it.grid, of->levels, .patch = 4, .regions = regions, .region_count = of->levels);
    const slv_var_desc vars[MIXED_VARS] = {{"pair", .components = 2},
                                           {"float", .type = SLV_FLOAT},
                                           {"int", .type = SLV_INT},
                                           {"nodes", .centering = SLV_NODE},
                                           {"faces", SLV_FACE_X, SLV_FLOAT, .components = 2},
                                           {"edges", .centering = SLV_EDGE_X}};
    for (int n = 0; n < MIXED_VARS; n++) {
        it.vars[n] = slv_var_create(it.grid, &vars[n]);
        ADD(it.fill, .name = vars[n].name, .function = fill_irregularly, .user = it.vars[n],
            .uses = {slv_computes(it.vars[n])});
    }
    slv_run_once(it.fill);
    for (int n = 0; n < MIXED_VARS && !slv_failure(rt); n++)
        leave_on_gpu(rt, it.vars[n]);
    assert_fine(rt);
    it.info = slv_grid_describe(it.grid);
    return it;
}

level_values read_level(slv_var *var, int level)
{
    level_values all = {.level = slv_grid_describe_level(var->grid, level)};
    for (int axis = 0; axis < 3; axis++) {
        all.stagger[axis] = slv_staggered(var->stagger, axis);
        all.points.hi[axis] =
            all.level.grid.cells[axis] + (all.stagger[axis] && !all.level.grid.periodic[axis]);
    }
    const int64_t count = slv_box_volume(all.points) * var->components;
    all.values = calloc((size_t)count + 1, sizeof(double));
    assert_non_null(all.values);
    slv_var_read_level(var, level, all.points, all.values);
    assert_fine(var->grid->rt);
    char *bytes = (char *)all.values;
    for (int64_t n = count; n-- > 0;) {
        double narrow = 0;
        memcpy(&narrow, bytes + n * (int64_t)slv_type_size(var->type), slv_type_size(var->type));
        float as_float = 0;
        int as_int = 0;
        memcpy(&as_float, &narrow, sizeof as_float);
        memcpy(&as_int, &narrow, sizeof as_int);
        all.values[n] = var->type == SLV_DOUBLE ? narrow
                        : var->type == SLV_INT  ? (double)as_int
                                                : (double)as_float;
    }
    return all;
}

double value_in(const level_values *all, const int index[3], int component)
{
    int64_t at = component;
    for (int axis = 2; axis >= 0; axis--) {
        const int count = all->points.hi[axis];
        assert_true(all->level.grid.periodic[axis] || (index[axis] >= 0 && index[axis] < count));
        at = at * count + (index[axis] + count) % count;
    }
    return all->values[at];
}

bool level_has_cell(const slv_level_info *level, const int cell[3])
{
    for (int n = 0; n < level->block_count; n++)
        if (slv_box_contains(level->blocks[n], slv_box_at(cell[0], cell[1], cell[2])))
            return true;
    return false;
}

double volume_of_cell(const mixed *of, const slv_grid_info *level, const int cell[3])
{
    double volume = of->cylindrical ? level->lower[0] + (cell[0] + 0.5) * level->spacing[0] : 1;
    for (int axis = 0; axis < level->dimensions; axis++)
        volume *= level->spacing[axis];
    return volume;
}

void check_every_shape(uint64_t (*check)(const mixed *it))
{
    for (int shape = 0; shape < MIXED_SHAPES; shape++) {
        if (here.device == HYBRID && shapes[shape].levels > 1)
            continue;
        const mixed shared = make_mixed(start("--threads 2"), shape);
        const uint64_t found = check(&shared);
        finish(shared.rt);
        uint64_t serial = 0;
        if (here.rank == 0) {
            const mixed alone = make_mixed(start_alone(), shape);
            serial = check(&alone);
            finish(alone.rt);
        }
        MPI_Bcast(&serial, 1, MPI_UINT64_T, 0, here.comm);
        assert_int_equal(found, serial);
    }
}

uint64_t hash_doubles(uint64_t hash, const double *values, int64_t count)
{
    for (int64_t n = 0; n < count; n++)
        hash = ((hash ^ hash >> 29) + slv_bits_of(values[n])) * 0x9e3779b97f4a7c15;
    return hash;
}

void check_near(const char *file, int line, double actual, double expected, double tolerance)
{
    if (!(fabs(actual - expected) <= tolerance * fmax(fabs(expected), 1)) &&
        !(isnan(actual) && isnan(expected)))
        check_exactly(file, line, actual, expected);
}
