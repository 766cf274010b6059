#include "scheduler/passes/fusion/costs.h"

static double points_on_a_rank(const slv_grid *grid)
{
    return (double)grid->info.cell_count / grid->rt->ranks;
}

double slv_bytes_on_a_rank(const slv_var *var)
{
    return (double)slv_bytes_each(var) *
           (var->centering == SLV_PER_PATCH ? 0 : points_on_a_rank(var->grid));
}

static double part_covered(const slv_task *task)
{
    if (!task->grid)
        return 1;
    const slv_box points = slv_points_of_task(task);
    return fmin((double)slv_box_volume(points) / (double)task->grid->info.cell_count, 1);
}

double slv_traffic_of_ops(slv_ops ops)
{
    double bytes = 0;
    SLV_FOR_EACH (each, ops) {
        const slv_op *op = *each;
        bytes += op->where == SLV_ON_GPU ? SLV_LAUNCH_BYTES : 0;
        for (int n = 0; op->group && n < op->group->operands.count; n++) {
            const slv_operand *operand = &op->group->operands.items[n];
            bytes += (operand->loaded + operand->stored) * slv_bytes_on_a_rank(operand->var);
        }
        SLV_FOR_EACH (effect, op->effects)
            if (effect->var && !op->group)
                bytes += (1 + (effect->access == SLV_MODIFIES)) * slv_bytes_on_a_rank(effect->var) *
                         part_covered(effect->task);
    }
    return bytes;
}

double slv_memory_of_ops(const slv_fusible *list, slv_ops ops)
{
    slv_compiler *c = list->c;
    int *uses_left = SLV_BY_ID(c, int);
    bool *born = SLV_BY_ID(c, bool);
    double live = 0;
    SLV_FOR_EACH (op, ops)
        SLV_FOR_EACH (effect, (*op)->effects)
            if (effect->var && uses_left[effect->subject]++ == 0 &&
                !list->is_local[effect->subject])
                live += 2 * slv_bytes_on_a_rank(effect->var);
    double most = live;
    SLV_FOR_EACH (op, ops) {
        double dying = 0;
        SLV_FOR_EACH (effect, (*op)->effects) {
            if (!effect->var || !list->is_local[effect->subject])
                continue;
            live += born[effect->subject] ? 0 : slv_bytes_on_a_rank(effect->var);
            born[effect->subject] = true;
            dying += --uses_left[effect->subject] ? 0 : slv_bytes_on_a_rank(effect->var);
        }
        most = fmax(most, live);
        live -= dying;
    }
    return most;
}

/* Members that depend on each other would need one, if any of them has a margin. */
int slv_exchanges_saved_by(slv_ops ops)
{
    int count = 0;
    SLV_FOR_EACH (op, ops) {
        bool is_counted = false;
        for (int n = 0; (*op)->group && n < (*op)->group->members.count; n++) {
            const slv_member *member = &(*op)->group->members.items[n];
            const bool has_margin = slv_box_volume(member->offsets) > 1;
            is_counted = is_counted && !member->is_first;
            count += has_margin && !is_counted;
            is_counted = is_counted || has_margin;
        }
    }
    return count;
}
