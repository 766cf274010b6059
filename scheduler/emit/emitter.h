/* The emitter's state, and how it adds nodes to a plan in program order. */
#ifndef SLV_SCHEDULER_EMIT_EMITTER_H
#define SLV_SCHEDULER_EMIT_EMITTER_H

#include "scheduler/ir/op.h"

typedef struct slv_buffer slv_buffer;
typedef SLV_LIST(slv_buffer *) slv_buffers;

/* The scalars and reductions of one pass. A temporal block has several. */
typedef struct slv_pass_state {
    slv_buffer *entries;
    struct slv_tally **tallies; /* by a scalar's id */
} slv_pass_state;

/* What starts anew with each plan. */
typedef struct slv_draft {
    slv_plan *plan;
    slv_nodes nodes;
    slv_buffers buffers; /* that it touches */
    SLV_LIST(struct slv_tally *) tallies;
    slv_node *last_reduce;
    slv_node *last_on_links;
    slv_node *last_launch;
    int next_tag;
    bool has_wavefront;
} slv_draft;

typedef struct slv_emitter {
    slv_compiler *c;
    slv_runtime *rt;
    slv_program *program;
    slv_arena *arena;
    slv_arena *scratch;

    slv_buffers buffers;
    slv_buffers traded; /* pairs that trade memory */
    slv_buffer *constants;
    slv_buffer *uncounted[SLV_SPACES]; /* partial results that nothing folds */
    SLV_LIST(struct slv_chunks *) chunks;
    SLV_LIST(struct slv_known_listing) listings;
    atomic_uint *stripes;      /* the locks of all scatters; NULL until one needs them */
    double private_bytes;      /* of their private copies */
    struct slv_sketch *sketch; /* NULL unless the graph is drawn */
    int label_count;
    unsigned sampler_count;
    int first_spots; /* as in slv_sampler */

    /* Where the next node goes. */
    slv_loop *loop;
    bool resident;      /* the plan is one segment, and has no node of the host */
    bool spared_faults; /* injected faults strike only the plans of a single pass */
    slv_draft draft;
    slv_pass_state *passes;
    slv_pass_state *pass;
    const slv_label *label;
    struct slv_redo *redo; /* NULL outside a region of --protect full */
} slv_emitter;

/* Names the nodes that are added next. */
void slv_begin_label(slv_emitter *e, slv_activity activity, const char *name);

/* Adds to what the profile and the drawing say of them. */
void slv_remark_on_label(slv_emitter *e, const char *remark);

/* A zeroed node that is in no plan yet, and the same in the present one. `home` is a worker or
 * SLV_MAIN_THREAD, and means nothing on the GPU. */
slv_node *slv_new_node(slv_emitter *e, const slv_node_kind *kind, slv_space space, int home);
slv_node *slv_add_node(slv_emitter *e, slv_node *node);

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */
#define SLV_ADD_NODE(e, type, space, home) \
    ((type *)slv_add_node(e, slv_new_node(e, &type##_kind, space, home)))
/* NOLINTEND(bugprone-macro-parentheses) */

/* All of a node's edges from earlier ones must be added together. */
void slv_add_edge(slv_emitter *e, slv_node *from, slv_node *to);

/* The same for an edge that is drawn, with the name of the data behind it. */
void slv_add_dependence(slv_emitter *e, slv_node *from, slv_node *to, const char *name,
                        bool overwrites);

/* The tag of the plan's next message or reduction. Every rank counts alike. */
int slv_take_tag(slv_emitter *e);

#endif
