#include "scheduler/emit/fronts.h"

#include "scheduler/execute/tile_call.h"

enum {
    /* That the front moves, for each one that is then shifted back. More would take more cache. */
    PLANES_PER_KEPT = 2
};

/* How far ahead of the front the members after the present one use an operand. */
typedef struct leads {
    bool is_used;
    int oldest, newest, of_writer;
} leads;

/* A member is as far ahead as its readers need it, and reads a point before any overwrites it. */
static int lead_of(const slv_member *member, const leads *later, int axis)
{
    int lead = member->offsets.hi[axis] - 1;
    for (int n = 0; n < member->task->use_count; n++) {
        const slv_use *use = &member->task->desc.uses[n];
        const leads *it = use->var ? &later[member->subjects[n]] : NULL;
        if (it)
            lead = slv_max(lead, slv_use_writes(use) ? it->newest : it->of_writer);
    }
    return lead;
}

/* Of the members, and returns what that means for each operand. */
static const leads *find_lags(slv_compiler *c, slv_group *group)
{
    const int axis = slv_front_axis(group);
    leads *later = SLV_NEW(&c->scratch, leads, group->operands.count);
    for (int m = group->members.count - 1; m >= 0; m--) {
        slv_member *member = &group->members.items[m];
        const int lead = lead_of(member, later, axis);
        member->lag[axis] = -lead;
        for (int n = 0; n < member->task->use_count; n++) {
            const slv_use *use = &member->task->desc.uses[n];
            if (!use->var)
                continue;
            leads *it = &later[member->subjects[n]];
            const bool writes = slv_use_writes(use);
            const slv_reach far =
                writes ? (slv_reach){0} : slv_stencil_of_read(member->task, use).far;
            *it =
                (leads){true, slv_min(it->is_used ? it->oldest : INT_MAX, lead - far.below[axis]),
                        slv_max(it->newest, lead + far.above[axis]), writes ? lead : it->of_writer};
        }
    }
    return later;
}

void slv_plan_front(slv_compiler *c, slv_group *group)
{
    const int axis = slv_front_axis(group);
    const leads *used = find_lags(c, group);
    int most_kept = 1;
    for (int n = 0; n < group->operands.count; n++) {
        slv_operand *operand = &group->operands.items[n];
        if (operand->last_writer < 0)
            continue;
        operand->lag = -used[n].newest;
        operand->kept = used[n].newest - used[n].oldest;
        most_kept = slv_max(most_kept, operand->kept);
        group->run_up = slv_max(group->run_up, used[n].newest - operand->offsets.lo[axis]);
    }
    SLV_FOR_EACH (member, group->members)
        group->run_up = slv_max(group->run_up, -member->lag[axis] - member->offsets.lo[axis]);
    group->room =
        group->tile[axis] * slv_divide_up((int64_t)PLANES_PER_KEPT * most_kept, group->tile[axis]);
}

/* A member is called on each image of the domain, and apart on the boxes around the tile's own. */
size_t slv_bytes_of_calls(const slv_group *group, const slv_member *member, slv_box points)
{
    const slv_task *task = member->task;
    const size_t boxes = task && slv_task_has(task, SLV_REDUCES) ? 7 : 1;
    return (size_t)slv_box_volume(slv_images_under(group->grid, points)) * boxes *
           slv_tile_call_bytes(task ? task->use_count : 2 + SLV_MAX_WALL_USES);
}

/* To load or clear it, store it, and wrap it around. */
static int count_copies(const slv_group *group, const slv_operand *operand)
{
    int count = operand->loaded || operand->cleared;
    count += operand->stored * (group->grid->hierarchy ? SLV_MOST_IMAGES : 1);
    for (int axis = 0; axis < SLV_LENGTH(group->spans); axis++)
        count += 2 * (group->spans[axis] && operand->reach[axis] > 0);
    return operand->in_scratch ? count : 0;
}

static int count_pins(const slv_use *use)
{
    int count = 0;
    for (int side = 0; slv_use_writes(use) && use->var->stagger && side < SLV_EVERY_WALL; side++)
        count += use->var->walls[side] ? use->var->components : 0;
    return count;
}

size_t slv_bytes_of_list(const slv_group *group)
{
    const slv_grid *grid = group->grid;
    const slv_box all =
        slv_points_around(grid->hierarchy ? slv_stagger_of(grid, SLV_NODE) : 0, grid->all_cells);
    size_t bytes = 0;
    SLV_FOR_EACH (member, group->members) {
        bytes += slv_bytes_of_calls(group, member, slv_box_plus(all, member->offsets));
        for (int n = 0; n < member->task->use_count; n++)
            bytes += (size_t)count_pins(&member->task->desc.uses[n]) * slv_tile_call_bytes(0);
    }
    SLV_FOR_EACH (operand, group->operands) {
        bytes += (size_t)count_copies(group, operand) * slv_tile_call_bytes(0);
        for (int side = 0; side < SLV_EVERY_WALL; side++)
            bytes += (size_t)(operand->depths[side] * operand->var->components) *
                     slv_tile_call_bytes(2 + SLV_MAX_WALL_USES);
    }
    return bytes;
}
