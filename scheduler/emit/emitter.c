#include "scheduler/emit/emitter.h"

#include "scheduler/emit/drawing.h"

#include <assert.h>

void slv_begin_label(slv_emitter *e, slv_activity activity, const char *name)
{
    slv_label *label = SLV_NEW(e->arena, slv_label, 1);
    *label = (slv_label){name, activity, .id = e->label_count++};
    if (e->rt->ledger)
        label->account = slv_require(e->c, slv_account_for(e->rt->ledger, activity, name));
    e->label = label;
}

void slv_remark_on_label(slv_emitter *e, const char *remark)
{
    slv_account *account = e->label->account;
    ((slv_label *)e->label)->remark = remark;
    if (account && !(account->remark && strcmp(account->remark, remark) == 0))
        account->remark = slv_require(e->c, (void *)slv_adopt_text(e->rt, remark));
}

slv_node *slv_new_node(slv_emitter *e, const slv_node_kind *kind, slv_space space, int home)
{
    assert(space == SLV_GPU          ? kind->enqueue != NULL
           : home == SLV_MAIN_THREAD ? kind->test != NULL
                                     : kind->run && home < e->rt->placement.threads);
    slv_node *node = slv_arena_take(e->arena, kind->size, SLV_CACHE_LINE);
    node->kind = kind;
    node->space = space;
    node->ticket.home = home;
    return node;
}

slv_node *slv_add_node(slv_emitter *e, slv_node *node)
{
    node->label = e->label;
    SLV_APPEND(e->scratch, e->draft.nodes, node);
    return node;
}

void slv_add_edge(slv_emitter *e, slv_node *from, slv_node *to)
{
    const slv_nodes known = from->successors;
    if (from == to || (known.count && known.items[known.count - 1] == to))
        return;
    SLV_APPEND(e->scratch, from->successors, to);
    SLV_APPEND(e->scratch, to->predecessors, from);
}

void slv_add_dependence(slv_emitter *e, slv_node *from, slv_node *to, const char *name,
                        bool overwrites)
{
    slv_add_edge(e, from, to);
    if (e->sketch)
        slv_sketch_edge(e, from->label, to->label, name, overwrites);
}

int slv_take_tag(slv_emitter *e)
{
    if (e->draft.next_tag > SLV_MAX_TAG)
        slv_refuse(e->c, "graph \"%s\" needs more than %d exchanges and reductions in a pass",
                   e->loop->graph->name, SLV_MAX_TAG);
    return e->draft.next_tag++;
}
