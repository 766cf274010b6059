/* Draws a tree of ops for Graphviz, as one box of text. */
#ifndef SLV_SCHEDULER_IR_PRINT_H
#define SLV_SCHEDULER_IR_PRINT_H

#include "scheduler/ir/op.h"

#include <stdio.h>

static inline bool slv_is_drawing(const slv_runtime *rt)
{
    return rt->options.graph_file && (rt->rank == 0 || rt->dry);
}

/* The ops after a compiler pass, with an arrow from those after the one before. There is a line for
 * each op, indented by its depth. A slot is shown as its variable's name and its own number. */
void slv_draw_ops(FILE *file, const slv_op *root, int place, const char *compiler_pass);

/* Writes text for a label, in which Graphviz gives meaning to quotes, backslashes and entities. */
void slv_put_label_text(FILE *file, const char *text);

/* Keeps the names of different graphs' shapes apart. */
int slv_number_of_graph(const slv_graph *graph);

#endif
