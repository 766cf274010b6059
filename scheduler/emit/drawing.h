/* Draws a compiled graph for Graphviz: one shape for the nodes of each label, and their edges. */
#ifndef SLV_SCHEDULER_EMIT_DRAWING_H
#define SLV_SCHEDULER_EMIT_DRAWING_H

#include "scheduler/emit/emitter.h"

#include <stdio.h>

/* A sketch takes notes while plans are emitted, since their edges are not kept. */
void slv_sketch_begin(slv_emitter *e);
void slv_sketch_edge(slv_emitter *e, const slv_label *from, const slv_label *to, const char *name,
                     bool overwrites);
void slv_sketch_plan(slv_emitter *e);

void slv_draw_sketch(const slv_emitter *e, FILE *file);

#endif
