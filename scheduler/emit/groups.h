/* Emits the nodes of a group. */
#ifndef SLV_SCHEDULER_EMIT_GROUPS_H
#define SLV_SCHEDULER_EMIT_GROUPS_H

#include "scheduler/emit/emitter.h"
#include "scheduler/execute/group_node.h"

/* Of a fused one. */
void slv_emit_group(slv_emitter *e, const slv_op *op);

/* Sets the views that all its nodes share. There is a binding for each operand. */
void slv_bind_group(slv_emitter *e, slv_group *group, const slv_binding *bindings,
                    slv_relocations *list, slv_space space);

/* The caller says which arrays it touches. */
slv_group_node *slv_add_group_node(slv_emitter *e, const slv_group *group, slv_group_parts parts,
                                   int home, slv_space space);

#endif
