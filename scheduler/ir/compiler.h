/* What the compiler passes and the emitter share while one graph is compiled.
 *
 * All memory comes from two arenas, so a refusal or a lack of memory simply jumps out. */
#ifndef SLV_SCHEDULER_IR_COMPILER_H
#define SLV_SCHEDULER_IR_COMPILER_H

#include "datawarehouse/refinement/hierarchy.h"
#include "scheduler/execute/program.h"

typedef struct slv_compiler {
    slv_runtime *rt;
    slv_graph *graph;
    slv_program *program;
    slv_arena *arena;  /* the program's, for what it needs when it runs */
    slv_arena scratch; /* for all else, the ops included */
    jmp_buf escape;
    uint64_t fingerprint; /* of what all ranks must have in common */

    slv_hierarchy *hierarchy;     /* of the graph's adapted grid, or NULL */
    const slv_graph **reducers;   /* by a scalar's id */
    struct slv_slot **home_slots; /* by a variable's id */
    signed char *reaches_fields;  /* by a sum's id: 1, -1, or 0 until it is asked for */
    int slot_count;
    struct slv_known_halo **halos;
    struct slv_known_parts *parts;
    SLV_LIST(struct slv_planning) unplanned;
} slv_compiler;

_Noreturn void slv_refuse(slv_compiler *c, const char *format, ...) SLV_PRINTF(2);

/* Jumps out if a call that records its failure has returned NULL. */
void *slv_require(slv_compiler *c, void *result);

/* Text that lives as long as the program. */
const char *slv_phrase(slv_compiler *c, const char *format, ...) SLV_PRINTF(2);

/* Adds the name at an index to a list, of which only the first few are shown. */
const char *slv_list_name(slv_compiler *c, const char *list, int index, const char *name);

/* Adds the level's number, if the grid is adapted. */
const char *slv_name_on(slv_compiler *c, const slv_grid *grid, const char *name);

/* Unless the grid's arrays have room for ghosts so deep, it is to get more, and the graph is to be
 * compiled again. A block that ends at both walls of an axis needs none there. */
void slv_ask_for_deep_ghosts(slv_compiler *c, const slv_grid *grid, const int depth[3]);

void slv_fingerprint(slv_compiler *c, const void *data, size_t size);

/* A zeroed array in the scratch arena, with an entry for the id of each variable and scalar. */
#define SLV_BY_ID(c, type) SLV_NEW(&(c)->scratch, type, (c)->rt->subjects)

#endif
