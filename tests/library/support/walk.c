#include "support/walk.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static void declare_graphs(walk *made)
{
    const slv_use rule = slv_constant(&made->rule, sizeof made->rule);
    made->birth = slv_graph_create(made->rt, "birth");
    slv_graph_add(made->birth, &(slv_task_desc){.kernel = &walk_place,
                                                .births = slv_reads_scalar(made->births),
                                                .uses = {slv_reads_new(made->number, 0), rule,
                                                         slv_computes(made->position),
                                                         slv_computes(made->tag)}});
    made->step = slv_graph_create(made->rt, "walk");
    slv_graph_add(made->step,
                  &(slv_task_desc){.kernel = &walk_wander,
                                   .uses = {slv_reads_old(made->number, 0), rule,
                                            slv_modifies(made->position), slv_modifies(made->age),
                                            slv_computes(slv_particles_alive(made->walkers)),
                                            slv_reduces(made->left)}});
}

walk make_walk(slv_runtime *rt, slv_grid_desc grid, walk_rule rule, int count, bool may_escape)
{
    for (int axis = 0; axis < 3 && grid.cells[axis]; axis++) {
        rule.extent[axis] = WALK_STEPS_PER_CELL * grid.cells[axis];
        grid.lower[axis] = WALK_LOWER;
        grid.upper[axis] = WALK_LOWER + WALK_STEP * rule.extent[axis];
    }
    walk made = {rt, slv_grid_create(rt, &grid), rule, .walkers = NULL};
    made.walkers =
        slv_particles_create(made.grid, &(slv_particles_desc){"walkers", .may_escape = may_escape});
    made.position = slv_particles_position(made.walkers);
    made.number = slv_particles_number(made.walkers);
    made.age = slv_particles_add_var(made.walkers, &(slv_var_desc){.name = "age", .type = SLV_INT});
    made.tag = slv_particles_add_var(
        made.walkers, &(slv_var_desc){.name = "tag", .type = SLV_FLOAT, .components = 2});
    made.seen = slv_particles_add_var(made.walkers, &(slv_var_desc){.name = "seen"});
    made.births = slv_scalar_create(rt, &(slv_scalar_desc){.name = "births", .value = count});
    made.left = slv_scalar_create(rt, &(slv_scalar_desc){"left", .reduction = SLV_REDUCE_SUM});
    declare_graphs(&made);
    return made;
}

walker walker_after(const walk *of, int number, int steps)
{
    const slv_grid_info grid = slv_grid_describe(of->grid);
    walker it = {0};
    for (int age = 0; age <= steps && !it.died && !it.escaped; age++) {
        it.died = age > 0 && !walk_survives(&of->rule, number, age);
        for (int axis = 0; axis < 3; axis++) {
            const int extent = of->rule.extent[axis];
            it.at[axis] +=
                age ? walk_jump(&of->rule, number, age, axis) : walk_start(&of->rule, number, axis);
            if (extent && grid.periodic[axis])
                it.at[axis] = (it.at[axis] % extent + extent) % extent;
            it.escaped |= !it.died && extent && (it.at[axis] < 0 || it.at[axis] > extent);
        }
    }
    return it;
}

void *read_particles(slv_var *var)
{
    const slv_box box = slv_var_box(var);
    void *values = calloc((size_t)box.hi[0] + 1, 3 * sizeof(double));
    assert_non_null(values);
    if (box.hi[0] > 0)
        assert_int_equal(slv_var_read(var, box, values), SLV_OK);
    return values;
}

void assert_walk_is_right(const walk *of, int steps)
{
    assert_string_equal(slv_failure_message(of->rt), "");
    const slv_particles_info info = slv_particles_describe(of->walkers);
    assert_int_equal(info.born, slv_scalar_get(of->births));
    assert_int_equal(info.born, info.count + info.died + info.escaped);
    double *numbers = read_particles(of->number);
    double *positions = read_particles(of->position);
    int *ages = read_particles(of->age);
    float *tags = read_particles(of->tag);
    int64_t *rows = calloc((size_t)info.born + 1, sizeof *rows);
    assert_non_null(rows);
    for (int64_t row = 0; row < info.count; row++) {
        assert_true(numbers[row] >= 0 && numbers[row] < (double)info.born);
        rows[(int)numbers[row]] = row + 1;
    }

    slv_particles_info expected = {0};
    for (int number = 0; number < info.born; number++) {
        const walker it = walker_after(of, number, steps);
        const int64_t row = rows[number] - 1;
        expected.died += it.died;
        expected.escaped += it.escaped;
        assert_int_equal(row < 0, it.died || it.escaped);
        for (int axis = 0; row >= 0 && axis < 3; axis++)
            assert_true(positions[axis * info.count + row] == WALK_LOWER + WALK_STEP * it.at[axis]);
        assert_true(row < 0 || (ages[row] == steps && tags[row] == (float)number &&
                                tags[info.count + row] == (float)-number));
    }
    assert_int_equal(info.died, expected.died);
    assert_int_equal(info.escaped, expected.escaped);
    free(rows);
    free(tags);
    free(ages);
    free(positions);
    free(numbers);
}
