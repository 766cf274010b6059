#include "scheduler/emit/source/branches.h"

static int end_of_component(const slv_group *group, int first)
{
    int end = first + 1;
    while (end < group->members.count && !group->members.items[end].is_first)
        end++;
    return end;
}

/* Whether the component that begins here is repeated, kernel by kernel, over so many members. */
static bool repeats_over(const slv_group *group, int first, int count)
{
    const slv_member *it = &group->members.items[first];
    const int size = end_of_component(group, first) - first;
    if (first + count > group->members.count)
        return false;
    for (int n = size; n < count; n++)
        if (it[n].task->desc.kernel != it[n - size].task->desc.kernel ||
            it[n].is_first != it[n - size].is_first)
            return false;
    return true;
}

/* Members in one branch share their loads, and what they compute alike. A long run of alike
 * components starts a branch, so that all its branches come out the same. */
slv_branch_ends slv_cut_into_branches(slv_compiler *c, const slv_group *group, int most)
{
    const int count = group->members.count;
    slv_branch_ends ends = {0};
    for (int first = group->producers, end = first; first < count; first = end) {
        const bool is_run = repeats_over(group, first, most);
        do
            end = end_of_component(group, end);
        while (end < count && end_of_component(group, end) - first <= most &&
               (is_run || !repeats_over(group, end, 2 * most)));
        SLV_APPEND(&c->scratch, ends, end);
    }
    return ends;
}
