#include "scheduler/emit/source/ring.h"

int slv_last_producer_of(const slv_group *group, int operand)
{
    for (int number = group->producers - 1; number >= 0; number--) {
        const slv_member *it = &group->members.items[number];
        for (int n = 0; n < it->task->use_count; n++)
            if (slv_use_writes(&it->task->desc.uses[n]) && it->subjects[n] == operand)
                return number;
    }
    return -1;
}

static int start_in_ring(const slv_writer *w, int operand)
{
    int values = 0;
    for (int n = 0; n < operand; n++)
        values += w->group->operands.items[n].in_ring * w->group->operands.items[n].var->components;
    return values * w->plan->ring_planes * w->plan->ring_area;
}

/* Consumers look an operand's start up, so that alike branches share a text. The part of an address
 * that is known when compiling comes last, where it takes no instruction. */
const char *slv_ring_element(slv_writer *w, int operand, const int offset[3], int component)
{
    const slv_launch_plan *plan = w->plan;
    slv_operand_state *state = &w->operands[operand];
    const int along = plan->along;
    const int near = component * plan->ring_planes * plan->ring_area + offset[0] +
                     (along == 2 ? offset[1] * plan->parts->width : 0);
    const char *type = slv_type_name(w->group->operands.items[operand].var->type);
    if (w->produces)
        return slv_words(w, "*(%s *)(ring + n %% %d + %d)", type,
                         plan->ring_planes * plan->ring_area, start_in_ring(w, operand) + near);
    w->reads_edges = w->reads_edges || !!offset[0] + !!offset[1] + !!offset[2] > 1;
    if (!state->start) {
        state->start = slv_words(w, "starts[%d]", w->starts.count - w->first_start);
        SLV_APPEND(&w->c->scratch, w->starts, start_in_ring(w, operand));
    }
    return slv_words(
        w, "*(%s *)(ring + (here + %s[0] + (unsigned)(x%d - k0%+d) %% %d * %d) + (%s[1]%+d))", type,
        state->start, along, offset[along] - w->group->offsets.lo[along], plan->ring_planes,
        plan->ring_area, state->start, near);
}

/* The tile starts at (i0, i1) and has n0 by n1 points, from plane k0 to before k1. */
static void place_tile(slv_writer *w)
{
    const slv_launch_part *part = w->plan->parts;
    const int along = w->plan->along;
    for (int axis = 0, stride = 1; axis <= along; stride *= part->tiles[axis++])
        SLV_SAY(w,
                "const int i%d = (unsigned)block / %d %% %d * %d, n%d = %d ? clamp(%d - i%d, 0, "
                "%d) : %d;\n",
                axis, stride, part->tiles[axis], part->tile[axis], axis,
                part->size[axis] % part->tile[axis], part->size[axis], axis, part->tile[axis],
                part->tile[axis]);
    SLV_SAY(w, "const int k0 = i%d, k1 = k0 + n%d%s;\n", along, along, along < 2 ? ", x2 = 0" : "");
}

/* Gives the thread point `n` of a plane around the tile. Returns whether the tile needs it. */
static const char *place_in_plane(slv_writer *w, slv_box around)
{
    const char *tests = "1";
    for (int axis = 0, stride = 1; axis < w->plan->along; axis++) {
        const int length = w->plan->parts->tile[axis] + slv_box_length(around, axis) - 1;
        SLV_SAY(w, "const int t%d = (int)(n / %d %% %d)%+d, x%d = i%d + t%d;\n", axis, stride,
                length, around.lo[axis], axis, axis, axis);
        tests = slv_words(w, "%s && t%d < n%d%+d", tests, axis, axis, around.hi[axis] - 1);
        stride *= length;
    }
    return tests;
}

/* They fill the last plane that plane k needs while the consumers are at k - 1. */
void slv_frame_producers(slv_writer *w, const char *body)
{
    const slv_launch_plan *plan = w->plan;
    const slv_box offsets = w->group->offsets;
    const int depth = slv_box_length(offsets, plan->along);
    place_tile(w);
    SLV_SAY(w,
            "_Pragma(\"unroll 1\")\n"
            "for (int k = k0; k == k0 || (thread >= %d && k < k1); k++) {\n"
            "const unsigned end = (k - k0 + %d) * %d;\n_Pragma(\"unroll 1\")\n"
            "for (unsigned n = k == k0 ? thread : end + thread - %d; n < end; n += THREADS) {\n"
            "const int x%d = k0%+d + (int)(n / %d);\n",
            plan->consumers, depth, plan->ring_area, plan->ring_area + plan->consumers, plan->along,
            offsets.lo[plan->along], plan->ring_area);
    const char *is_needed = place_in_plane(w, offsets);
    const int along = plan->along;
    SLV_SAY(w, "const int sides = (t0 < 0 || t0 >= n0) + (x%d < k0 || x%d >= k1) + %s;\n", along,
            along, along == 2 ? "(t1 < 0 || t1 >= n1)" : "0");

    /* Each line takes the cache a cycle, so those beside the tile are left to its neighbours. */
    SLV_SAY(w, "const int prefetches = t0 >= 0 && t0 < n0 && x%d >= k0%+d && x%d < k1%+d;\n", along,
            offsets.hi[along] - 1, along, offsets.hi[along] - 2);
    SLV_SAY(w, "if (%s && (sides <= 1 || READS_EDGES)) {\n%s}\n}\nSYNC_APART();\n}\n", is_needed,
            body);
}

void slv_frame_consumers(slv_writer *w, const char *body)
{
    const int along = w->plan->along;
    place_tile(w);
    SLV_SAY(w, "const unsigned n = thread;\n");
    const char *is_needed = place_in_plane(w, SLV_NO_OFFSET);
    const int *lo = w->group->offsets.lo;
    SLV_SAY(w, "const int here = t0%+d + %s;\n", -lo[0],
            along == 2 ? slv_words(w, "(t1%+d) * %d", -lo[1], w->plan->parts->width) : "0");
    SLV_SAY(w,
            "_Pragma(\"unroll 1\")\nfor (int x%d = k0; x%d < k1; x%d++) {\n"
            "if (x%d > k0) SYNC_APART();\nif (%s) {\n%s}\n}\n",
            along, along, along, along, is_needed, body);
}

/* Each has a part that varies, and a constant. Most grow evenly from branch to branch, and then
 * have the same first part. */
void slv_declare_starts(slv_writer *w, const int *all, int length, int first, int count)
{
    SLV_SAY(w, "const int starts[][2] = {");
    for (const int *it = all; it < all + length; it++) {
        const ptrdiff_t middle = (count - 1) / 2;
        const int step = count > 1 ? it[(middle + 1) * length] - it[middle * length] : 0;
        const int base = it[middle * length] - (int)middle * step;
        SLV_SAY(w, "{");
        for (int n = 0; n < count; n++)
            if (it[(ptrdiff_t)n * length] != base + n * step)
                SLV_SAY(w, "branch == %d ? %d : ", first + n, it[(ptrdiff_t)n * length] - base);
        SLV_SAY(w, "(branch - %d) * %d, %d}, ", first, step, base);
    }
    SLV_SAY(w, "{0}};\n");
}
