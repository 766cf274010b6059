#include "scheduler/emit/messages.h"

slv_envelope *slv_envelope_for(slv_emitter *e, slv_exchange *x, slv_direction direction, int rank)
{
    SLV_FOR_EACH (known, x->envelopes[direction])
        if ((*known)->message->peer == rank)
            return *known;
    slv_message_node *message =
        (slv_message_node *)slv_new_node(e, &slv_message_node_kind, SLV_HOST, SLV_MAIN_THREAD);
    message->direction = direction;
    message->peer = rank;
    message->tag = x->tag;
    message->space = e->rt->direct_messages ? SLV_GPU : SLV_HOST;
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
    if (x->envelopes[direction].count == 0)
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

void slv_emit_device_messages(slv_emitter *e, const slv_exchange *x)
{
    (void)e, (void)x;
}

void slv_emit_receives(slv_emitter *e, const slv_exchange *x)
{
    add_chores(e, x, SLV_RECEIVE, "receive");
}
