/* Adds nodes to a plan in program order. Each says which boxes of which buffers it reads and
 * writes, and its edges follow from that: after a write, before a write, or between two. */
#ifndef SLV_SCHEDULER_COMPILE_HAZARDS_H
#define SLV_SCHEDULER_COMPILE_HAZARDS_H

#include "scheduler/compile/compiler.h"
#include "scheduler/compile/touches.h"

/* An array, as the compiler follows it through a plan. */
typedef struct slv_buffer {
    slv_array *array;
    const char *name; /* of what it holds now */
    bool owned;       /* by the program */
    unsigned spaces;  /* where it needs memory */

    /* A part of a message has no memory of its own. */
    void *const *message;
    size_t message_offset;

    /* At the present point of `plan`. */
    const slv_plan *plan;
    unsigned valid_before;
    unsigned valid;
    bool written;
    slv_touches reads[SLV_SPACES];
    slv_touches writes[SLV_SPACES];
} slv_buffer;

slv_buffer *slv_buffer_new(slv_compiler *c, slv_array *array, const char *name, bool owned);

/* One that the program owns, with a new array of this shape. */
slv_buffer *slv_buffer_like(slv_compiler *c, slv_array shape, const char *name);

/* Names the nodes that are added next. */
void slv_begin_label(slv_compiler *c, slv_activity activity, const char *name);

/* `home` is a worker or SLV_MAIN_THREAD, and means nothing on the GPU. */
slv_node *slv_add_node(slv_compiler *c, slv_node_kind kind, slv_space space, int home);
void slv_add_edge(slv_compiler *c, slv_node *from, slv_node *to);

void slv_reads(slv_compiler *c, slv_node *node, slv_buffer *buffer, slv_space space, slv_box box);
void slv_writes(slv_compiler *c, slv_node *node, slv_buffer *buffer, slv_space space, slv_box box);

/* Has the pointer at `target` set to an offset in the buffer whenever the node runs. */
void slv_relocate(slv_compiler *c, slv_node *node, void *target, slv_buffer *buffer,
                  slv_space space, size_t offset);
void slv_bind_view(slv_compiler *c, slv_node *node, slv_view *view, slv_buffer *buffer,
                   slv_space space);

/* The same for a view that starts at a later component. */
void slv_bind_view_from(slv_compiler *c, slv_node *node, slv_view *view, slv_buffer *buffer,
                        slv_space space, int component);

/* Makes a buffer valid in a space: before the plan if it is unchanged so far, or by a transfer. */
void slv_will_read(slv_compiler *c, slv_buffer *buffer, slv_space space);

/* The same, unless all that it holds is dead. Afterwards it is valid only there. */
void slv_will_write(slv_compiler *c, slv_buffer *buffer, slv_space space, bool discards);

/* The box of `count` elements of a 1-D array. */
static inline slv_box slv_span(int first, int count)
{
    return (slv_box){{first, 0, 0}, {first + count, 1, 1}};
}

#endif
