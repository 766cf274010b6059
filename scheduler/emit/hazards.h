/* Follows arrays through a plan. Each node says which boxes of which it reads and writes, and its
 * edges follow from that: after a write, before a write, or between two. */
#ifndef SLV_SCHEDULER_EMIT_HAZARDS_H
#define SLV_SCHEDULER_EMIT_HAZARDS_H

#include "scheduler/emit/emitter.h"
#include "scheduler/emit/touches.h"

struct slv_buffer {
    slv_array *array;
    const char *name;    /* of what it holds now */
    bool owned;          /* by the program */
    unsigned spaces;     /* where it needs memory */
    void *const *memory; /* of a collective, in place of the array's */

    /* At the present point of `plan`. */
    const slv_plan *plan;
    unsigned valid_before;
    unsigned valid;
    bool written;
    const slv_label *last_writer;
    slv_touches reads[SLV_SPACES];
    slv_touches writes[SLV_SPACES];
};

slv_buffer *slv_buffer_new(slv_emitter *e, slv_array *array, const char *name, bool owned);

/* One that the program owns, with a new array of this shape. */
slv_buffer *slv_buffer_like(slv_emitter *e, slv_array shape, const char *name);

/* That of one of a slot's arrays. */
slv_buffer *slv_buffer_of(slv_emitter *e, slv_slot *slot, int array);

/* Makes room in the program's scratch: for each worker, or for the GPU's patch functions. */
void slv_reserve_scratch(slv_emitter *e, slv_space space, size_t bytes);

void slv_reads(slv_emitter *e, slv_node *node, slv_buffer *buffer, slv_space space, slv_box box);
void slv_writes(slv_emitter *e, slv_node *node, slv_buffer *buffer, slv_space space, slv_box box);

/* Adds to a list of relocations: the pointer at `target` is to lie at an offset in the buffer. */
void slv_relocate(slv_emitter *e, slv_relocations *list, void *target, slv_buffer *buffer,
                  slv_space space, size_t offset);

/* Makes a buffer valid in a space: before the plan if it is unchanged so far, or by an upload. */
void slv_will_read(slv_emitter *e, slv_buffer *buffer, slv_space space);

/* The same, unless all that it holds is dead. Afterwards it is valid only there. */
void slv_will_write(slv_emitter *e, slv_buffer *buffer, slv_space space, bool discards);

#endif
