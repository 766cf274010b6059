#include "scheduler/emit/messages.h"

/* New layouts need each connection once, so MPI serves them better. */
static bool goes_by_links(const slv_emitter *e, const slv_exchange *x)
{
    return e->rt->links && x->op->where == SLV_ON_GPU && !e->program->runs_once;
}

slv_envelope *slv_envelope_for(slv_emitter *e, slv_exchange *x, slv_direction direction, int rank)
{
    rank = rank == SLV_LOOPBACK ? e->rt->rank : rank;
    SLV_FOR_EACH (known, x->envelopes[direction])
        if ((*known)->message->peer == rank)
            return *known;
    slv_message_node *message =
        (slv_message_node *)slv_new_node(e, &slv_message_node_kind, SLV_HOST, SLV_MAIN_THREAD);
    message->direction = direction;
    message->peer = rank;
    message->tag = x->tag;
    message->space = e->rt->direct_messages || goes_by_links(e, x) ? SLV_GPU : SLV_HOST;
    slv_envelope *made = SLV_NEW(e->scratch, slv_envelope, 1);
    *made = (slv_envelope){message, .carrier = &message->node};
    SLV_APPEND(e->scratch, x->envelopes[direction], made);
    return made;
}

void slv_bind_message(slv_emitter *e, slv_node *node, void *target, slv_envelope *envelope,
                      size_t offset, const char *name)
{
    SLV_APPEND(e->scratch, node->relocations,
               (slv_relocation){target, &envelope->message->buffer, offset});
    if (envelope->message->direction == SLV_RECEIVE)
        slv_add_dependence(e, envelope->carrier, node, name, false);
    else
        SLV_APPEND(e->scratch, envelope->packers, node);
}

static void follow_packers(slv_emitter *e, const slv_exchange *x, const slv_envelope *envelope)
{
    SLV_FOR_EACH (packer, envelope->packers)
        slv_add_dependence(e, *packer, envelope->carrier, x->op->contents, false);
}

static void add_chores(slv_emitter *e, const slv_exchange *x, slv_direction direction,
                       const char *verb)
{
    if (x->envelopes[direction].count == 0 || goes_by_links(e, x))
        return;
    slv_begin_label(e, SLV_DOING_MESSAGES, slv_phrase(e->c, "%s %s", verb, x->op->contents));
    SLV_FOR_EACH (envelope, x->envelopes[direction]) {
        slv_add_node(e, (*envelope)->carrier);
        follow_packers(e, x, *envelope);
    }
}

void slv_emit_sends(slv_emitter *e, const slv_exchange *x)
{
    add_chores(e, x, SLV_SEND, "send");
}

void slv_queue_on_links(slv_emitter *e, slv_node *node)
{
    if (e->draft.last_on_links)
        slv_add_edge(e, e->draft.last_on_links, node);
    e->draft.last_on_links = node;
}

void slv_emit_device_messages(slv_emitter *e, const slv_exchange *x)
{
    const int count = x->envelopes[SLV_SEND].count + x->envelopes[SLV_RECEIVE].count;
    if (count == 0 || !goes_by_links(e, x))
        return;
    slv_begin_label(e, SLV_DOING_MESSAGES, slv_phrase(e->c, "exchange %s", x->op->contents));
    slv_exchange_node *it = SLV_ADD_NODE(e, slv_exchange_node, SLV_GPU, 0);
    it->messages = SLV_NEW(e->arena, slv_message_node *, count);
    it->for_device = SLV_NEW(e->arena, slv_device_message, count);
    slv_queue_on_links(e, &it->node);
    for (slv_direction direction = SLV_SEND; direction <= SLV_RECEIVE; direction++) {
        SLV_FOR_EACH (envelope, x->envelopes[direction]) {
            it->messages[it->count++] = (*envelope)->message;
            (*envelope)->carrier = &it->node;
            follow_packers(e, x, *envelope);
        }
    }
}

void slv_emit_receives(slv_emitter *e, const slv_exchange *x)
{
    add_chores(e, x, SLV_RECEIVE, "receive");
}
