/* Checks and keeps the collectives that users add to a graph. */
#include "datawarehouse/use.h"
#include "datawarehouse/variable.h"
#include "runtime/collectives/patterns.h"
#include "runtime/runtime.h"
#include "scheduler/graph/graph.h"

#include <stdio.h>

#define WHO "slv_graph_add_collective"

static slv_status check_task(slv_runtime *rt, const slv_collective_desc *desc, slv_use *uses)
{
    if (!slv_given(rt, desc, WHO, "descriptor") || slv_check_pattern(rt, WHO, desc) ||
        slv_accept_uses(rt, WHO, NULL, uses, SLV_ENDS))
        return slv_failure(rt);
    const slv_use *from = &uses[SLV_FROM];
    const slv_use *to = &uses[SLV_TO];
    if (desc->kind == SLV_COLLECTIVE_BARRIER)
        return slv_fail(rt, SLV_BAD_INPUT,
                        WHO ": a barrier is no task, since uses order the tasks and each pass "
                            "ends in one; is the kind missing?");
    if (desc->bytes || desc->type || desc->send || desc->receive || desc->on_gpu || desc->threads)
        return slv_fail(rt, SLV_BAD_INPUT,
                        WHO
                        ": give only the kind, root and reduction; the variables are the buffers");
    if (!from->var || !slv_use_reads(from) || slv_most_ghosts(from) > 0 || !to->var ||
        !slv_use_writes(to))
        return slv_fail(rt, SLV_BAD_INPUT,
                        WHO ": the %s must read a variable without ghosts, and then compute or "
                            "modify one",
                        slv_collective_name(desc->kind));
    if (from->var->type != to->var->type)
        return slv_fail(rt, SLV_BAD_INPUT, WHO ": \"%s\" is of type %s, but \"%s\" of type %s",
                        from->var->name, slv_type_name(from->var->type), to->var->name,
                        slv_type_name(to->var->type));
    return SLV_OK;
}

slv_status slv_graph_add_collective(slv_graph *graph, const slv_collective_desc *desc, slv_use from,
                                    slv_use to)
{
    if (!graph)
        return SLV_BAD_INPUT;
    slv_runtime *rt = graph->rt;
    slv_task task = {.desc.uses = {from, to}, .use_count = SLV_ENDS};
    if (slv_failure(rt) || check_task(rt, desc, task.desc.uses))
        return slv_failure(rt);
    slv_collective_desc *copy = slv_adopt(rt, sizeof *copy, NULL);
    if (!copy)
        return SLV_NO_MEMORY;
    *copy = *desc;
    copy->type = to.var->type;
    char name[SLV_MESSAGE_SIZE / 4];
    snprintf(name, sizeof name, "%s %s to %s", slv_collective_name(desc->kind), from.var->name,
             to.var->name);
    task.desc.name = name;
    task.collective = copy;
    task.grid = to.var->grid;
    task.stagger = to.var->stagger;
    return slv_graph_append(graph, &task);
}
