/* Emits an exchange's messages: chores that call MPI, or one node of the device for them all. */
#ifndef SLV_SCHEDULER_EMIT_MESSAGES_H
#define SLV_SCHEDULER_EMIT_MESSAGES_H

#include "scheduler/emit/transfers.h"

/* A message, and the nodes that pack it. */
typedef struct slv_envelope {
    slv_message_node *message;
    slv_nodes packers;
    slv_node *carrier; /* that sends or receives it */
} slv_envelope;

/* The exchange's one message to or from a rank. */
slv_envelope *slv_envelope_for(slv_emitter *e, slv_exchange *x, slv_direction direction, int rank);

/* Has a node pack or unpack a part of it, through the pointer at `target`. */
void slv_bind_message(slv_emitter *e, slv_node *node, void *target, slv_envelope *envelope,
                      size_t offset, const char *name);

/* An exchange calls these in turn: once it has packed, once it has made the copies that need no
 * message, and before it unpacks. */
void slv_emit_sends(slv_emitter *e, const slv_exchange *x);
void slv_emit_device_messages(slv_emitter *e, const slv_exchange *x);
void slv_emit_receives(slv_emitter *e, const slv_exchange *x);

/* Puts a node that uses the links after the last such, since all ranks need the same order. */
void slv_queue_on_links(slv_emitter *e, slv_node *node);

#endif
