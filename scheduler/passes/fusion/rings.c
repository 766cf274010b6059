#include "scheduler/passes/fusion/rings.h"

#include <stdlib.h>

enum {
    /* For each value: four planes of 16 by 4 points and their margins. In a smaller tile, the
     * producers would do most of their work twice. */
    LEAST_RING_BYTES = 4 * 18 * 6 * 8,

    /* A ring leaves room for one tile on a multiprocessor, whose consumers must keep that busy. */
    FEWEST_BRANCHES = 3
};

static int compare_consumers(const void *a, const void *b)
{
    slv_phased_op *one = *(slv_phased_op *const *)a;
    slv_phased_op *other = *(slv_phased_op *const *)b;
    const ptrdiff_t leaders = slv_leader_of(one) - slv_leader_of(other);
    return (int)(leaders ? leaders : one - other);
}

static void join_consumers(slv_phased_ops component)
{
    SLV_FOR_EACH (it, component) {
        (*it)->leader = NULL;
        (*it)->component = (slv_component){0};
    }
    SLV_FOR_EACH (it, component)
        SLV_FOR_EACH (follower, (*it)->followers)
            if (!(*it)->produces && slv_leader_of(*follower) != slv_leader_of(*it))
                slv_leader_of(*follower)->leader = slv_leader_of(*it);
    SLV_FOR_EACH (it, component) /* such a component cannot be among the producers */
        slv_leader_of(*it)->component.bars_ring |= slv_reads_around((*it)->op->task);
}

slv_phased_ops slv_divide_at_ring(slv_compiler *c, slv_phased_ops component)
{
    join_consumers(component);
    slv_phased_ops all = {0};
    SLV_FOR_EACH (it, component) {
        /* What needs no neighbours needs no place in the ring either. */
        (*it)->produces = !slv_leader_of(*it)->component.bars_ring;
        if ((*it)->produces)
            SLV_APPEND(&c->scratch, all, *it);
    }
    const int producers = all.count;
    for (int n = 0; n < producers; n++)
        all.items[n]->leader = n ? all.items[0] : NULL;
    SLV_FOR_EACH (it, component)
        if (!(*it)->produces)
            SLV_APPEND(&c->scratch, all, *it);
    if (all.count > producers)
        qsort((void *)(all.items + producers), (size_t)(all.count - producers), sizeof(void *),
              compare_consumers);
    return all;
}

/* The producers also copy the arrays that the consumers read, which then never wait for memory. */
bool slv_fill_ring(const slv_compiler *c, slv_group *group)
{
    for (const slv_member *it = group->members.items; it < group->members.items + group->producers;
         it++)
        for (int n = 0; n < it->task->use_count; n++)
            if (slv_use_writes(&it->task->desc.uses[n]))
                group->operands.items[it->subjects[n]].in_ring = true;
    SLV_FOR_EACH (it, group->operands) {
        it->in_ring =
            it->last_member >= group->producers &&
            (it->in_ring || (it->loaded && slv_box_contains(group->offsets, it->offsets)));
        group->shared_values += it->in_ring * it->var->components;
    }
    const int consumers = group->members.count - group->producers;
    int largest = 0;
    for (int n = group->producers, first = n; n < group->members.count; n++) {
        first = group->members.items[n].is_first ? n : first;
        largest = slv_max(largest, n + 1 - first);
    }
    return consumers >= slv_max(group->producers, FEWEST_BRANCHES * largest) &&
           (size_t)group->shared_values * LEAST_RING_BYTES <= c->rt->device->shared_bytes;
}
