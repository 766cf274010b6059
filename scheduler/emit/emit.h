/* Turns a tree of ops into the program's loops, plans and nodes. */
#ifndef SLV_SCHEDULER_EMIT_EMIT_H
#define SLV_SCHEDULER_EMIT_EMIT_H

#include "scheduler/ir/op.h"

#include <stdio.h>

/* Unless it is NULL, `drawing` gets the plans as part of a Graphviz file. */
void slv_emit(slv_compiler *c, slv_op *root, FILE *drawing);

#endif
