/* The graph compiler. Data flows once through its passes:
 *
 *   order     sorts a graph's tasks by what they declare
 *   lower     gives variables their slots, and adds the copies that keep their meaning: the steps
 *   emit      turns each step into nodes: exchange, tasks, moves, reductions
 *   guards    meanwhile prepares nodes to verify their tiles; regions repeats steps for that
 *   skew      (in skew/) meanwhile lets several steps, or passes, share their tiles
 *   hazards   meanwhile derives every edge from the boxes that nodes read and write
 *   assemble  groups device nodes into segments, and deals the rest out to the workers
 *
 * On an adapted grid, levels/ lowers the graph for each level, and takes the place of emit.
 *
 * Everything lives in the program's arena, so a refusal simply jumps out.
 */
#ifndef SLV_SCHEDULER_COMPILE_COMPILER_H
#define SLV_SCHEDULER_COMPILE_COMPILER_H

#include "scheduler/program.h"

typedef SLV_LIST(struct slv_tally *) slv_tallies;

typedef struct slv_compiler {
    slv_runtime *rt;
    slv_program *program;
    slv_arena *arena;
    slv_arena scratch; /* for what the program does not need once it is compiled */
    jmp_buf escape;
    uint64_t fingerprint; /* of what all ranks must have in common */

    /* By the id of a variable or scalar. */
    struct slv_slot **home_slots;
    bool *computed;
    const slv_task **first_readers; /* of a value from before the program */
    const slv_graph **reducers;

    SLV_LIST(struct slv_slot *) spare_slots;
    SLV_LIST(struct slv_buffer *) buffers;
    SLV_LIST(slv_swap) swaps;
    SLV_LIST(struct slv_buffer *) kept_copies;
    struct slv_buffer *cells;
    struct slv_buffer *constants;
    struct slv_buffer *uncounted[SLV_SPACES]; /* partial results that nothing folds */
    int cell_count;
    int next_clock; /* a cell */
    int label_count;
    unsigned sampler_count;
    int first_spots;      /* as in slv_sampler */
    atomic_uint *stripes; /* the locks of all scatters; NULL until one needs them */

    /* The plan being emitted. */
    slv_loop *loop;
    slv_plan *plan;
    bool resident;
    bool in_prologue;
    const slv_label *label;
    struct slv_redo *redo; /* NULL outside a region of --protect full */
    slv_tallies tallies;
    int next_tag;
    const struct slv_step *scattering; /* the step being emitted, if it scatters */
    struct slv_sketch *sketch;         /* NULL unless the graph is drawn */
} slv_compiler;

typedef slv_loop *slv_lowering(slv_compiler *c, slv_graph *graph, void *context);

/* NULL is a recorded failure. */
slv_program *slv_compile(slv_graph *graph, uint64_t *fingerprint);
slv_program *slv_compile_with(slv_graph *graph, slv_lowering *lower, void *context,
                              uint64_t *fingerprint);

_Noreturn void slv_refuse(slv_compiler *c, const char *format, ...) SLV_PRINTF(2);

/* Text that lives as long as the program. */
const char *slv_phrase(slv_compiler *c, const char *format, ...) SLV_PRINTF(2);

void slv_fingerprint(slv_compiler *c, const void *data, size_t size);

/* The cell from which a task of the present loop reads a scalar, or its value before the pass. */
int slv_cell_of(const slv_compiler *c, const slv_scalar *scalar, bool old);

/* The tag of the plan's next exchange or reduction. Every rank counts alike. */
int slv_take_tag(slv_compiler *c);

#endif
