/* Draws compiled graphs for Graphviz: rank 0's tasks and generated steps, with their edges. */
#ifndef SLV_SCHEDULER_COMPILE_DRAWING_H
#define SLV_SCHEDULER_COMPILE_DRAWING_H

#include "scheduler/compile/compiler.h"

/* These do nothing unless --graph was given. */
void slv_sketch_begin(slv_compiler *c);
void slv_sketch_edge(slv_compiler *c, const slv_label *from, const slv_label *to, const char *name,
                     bool overwrites);
void slv_sketch_plan(slv_compiler *c);
void slv_sketch_end(slv_compiler *c, slv_graph *graph);

/* Writes the file, with every graph compiled so far. */
void slv_write_drawings(slv_runtime *rt);

#endif
