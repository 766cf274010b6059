/* The compiler's one form of a program: a tree of ops. The root is the loop over the graph.
 *
 * The ops of a list have the meaning that they would have if they ran one after another. All ranks
 * have the same ops; only their box pairs and parts differ. Ops know nothing of nodes. */
#ifndef SLV_SCHEDULER_IR_OP_H
#define SLV_SCHEDULER_IR_OP_H

#include "scheduler/execute/group.h"
#include "scheduler/execute/messages.h"
#include "scheduler/execute/migration.h"
#include "scheduler/ir/slot.h"

typedef struct slv_op slv_op;
typedef SLV_LIST(slv_op *) slv_ops;

/* What an op does to one variable or scalar. A loop reads new, or modifies, what its body uses. */
typedef struct slv_effect {
    slv_var *var; /* NULL for a scalar or a particle variable */
    int subject;  /* its id */
    const char *name;
    slv_access access;
    slv_box points;       /* that are written */
    const slv_task *task; /* that uses the variable; for a loop, the one inside it */
} slv_effect;

/* One variable's trip along a transfer. */
typedef struct slv_move {
    const slv_var *var;
    slv_transfer *transfer;
    slv_slot *to;
    slv_slot *from;   /* NULL if the kind reads nothing */
    slv_slot *later;  /* of a blend */
    bool only_ghosts; /* are written, so the slot's points and its other copy stay valid */
    bool discards;    /* nothing that `to` held is needed again */
    int phase;        /* those of one phase run together, so none may write what another touches */

    /* As in slv_copy. */
    slv_copy_kind kind;
    bool adds;
    double factor, offset;
    const int *entry; /* its number, or NULL */
    slv_mishap *mishap;
    slv_slot *extra;
    const double *measures;
    int side;

    int component;  /* the first that is moved */
    int components; /* 0 for all. Only a move within blocks may have fewer */

    const slv_wall_desc *wall; /* whose kernel runs in place of a copy, or NULL */
    slv_slot *const *inputs;   /* by the wall's use; NULL unless that reads variables */
} slv_move;

typedef SLV_LIST(slv_move) slv_moves;

/* A variable in a slot, as one op uses it. */
typedef struct slv_binding {
    const slv_var *var; /* NULL for a scalar or a constant */
    slv_slot *slot;
    int component;  /* the one that a task sees as the first, or that a copy starts with */
    int components; /* of a copy; 0 for all */
    bool writes;
    bool discards;         /* nothing that the slot held is needed again */
    slv_stencils stencils; /* of a read; several if the task writes several centerings */

    /* The ghosts to fill first. */
    slv_stencils halo;
    slv_boxes unwanted;    /* need no filling after all */
    slv_moves from_border; /* on a refined level */
    slv_slot *coarser;     /* that the border comes from, for a task on one level; or NULL */
} slv_binding;

/* Some points of one of this rank's blocks. */
typedef struct slv_part {
    const slv_block *block;
    slv_box box;

    /* Of ghosts that a wall's kernel fills. */
    const slv_placing *placing;
    int to_mirror[3];

    unsigned orphans; /* their stagger, if it has only such, and the other parts are of cells */
} slv_part;

typedef SLV_LIST(slv_part) slv_parts;

/* The slots of a variable that a loop writes. If they differ, they trade memory after a pass. */
typedef struct slv_result_slots {
    slv_var *var;
    slv_slot *old_slot;
    slv_slot *new_slot;
} slv_result_slots;

typedef SLV_LIST(slv_result_slots) slv_results;

typedef enum slv_op_kind {
    SLV_OP_TASK,
    SLV_OP_COPY,     /* of `points`, into binding 0: from binding 1, or else `value` */
    SLV_OP_GHOSTS,   /* fills those of its bindings, or of the ops after it */
    SLV_OP_TRANSFER, /* any other moves */
    SLV_OP_REDUCE,
    SLV_OP_COLLECTIVE, /* packs and starts one, or unpacks it */
    SLV_OP_MIGRATE,    /* the particles of `task` */
    SLV_OP_LOOP,
    SLV_OP_FUSED,     /* a group, with a binding for each operand that has an array */
    SLV_OP_SKEWED,    /* its stages share their tiles */
    SLV_OP_PROTECTED, /* its body runs again after a fault */
    SLV_OP_KINDS
} slv_op_kind;

struct slv_op {
    slv_op_kind kind;
    const char *name;
    const slv_grid *grid; /* the level that it runs on; NULL for a loop or a reduction */
    slv_where where;
    const slv_task *task;
    SLV_LIST(slv_effect) effects;
    SLV_LIST(slv_binding) bindings; /* of a task, one for each use */

    /* Of a task, a group or a copy on an adapted grid. A copy's parts are those beyond its blocks.
     */
    slv_parts parts;
    slv_parts uncounted; /* whose terms are left out of the reductions */
    const slv_op *on_coarser;
    slv_op *on_finer;
    bool watches; /* it writes nothing, and waits for the finer levels' correction */

    slv_mishap *mishaps; /* of a task that scatters, by target */

    slv_boxes points;
    double value;

    /* They share one message for each pair of ranks. What arrives is unpacked in its move's phase,
     * but not before `unpack_phase`. */
    slv_moves moves;
    const char *contents; /* names what the messages hold */
    int unpack_phase;
    bool overlaps_next;           /* that task starts while the messages fly */
    slv_box core[SLV_MAX_ARRAYS]; /* of that task: the cells of each array's block for that */

    SLV_LIST(const slv_scalar *) scalars; /* that are reduced */
    int pass;                             /* within a temporal block */

    slv_collective_call *collective;
    slv_migration *migration;
    const struct slv_skewing *skewing;
    slv_group *group;
    const char *why_unfused; /* of a task; NULL if it has none beside it */

    slv_ops prologue; /* sets up what a loop does not change, or saves what a body overwrites */
    slv_ops body;
    slv_ops undo;           /* after a rejected pass, or a fault */
    slv_ops temporal_block; /* makes several passes at once: in skewed tiles, or in groups */
    int block_passes;       /* so many */
    slv_loop *loop;
    slv_results results;
    bool *is_local; /* by id: a temporary that is born in each pass */
};

slv_op *slv_new_op(slv_compiler *c, slv_op op);

static inline slv_op *slv_add_op(slv_compiler *c, slv_ops *ops, slv_op op)
{
    slv_op *added = slv_new_op(c, op);
    SLV_APPEND(&c->scratch, *ops, added);
    return added;
}

static inline bool slv_runs_bodies(const slv_op *op)
{
    return op->kind == SLV_OP_TASK || op->kind == SLV_OP_FUSED;
}

static inline void slv_keep_op(slv_compiler *c, slv_ops *ops, slv_op *op)
{
    SLV_APPEND(&c->scratch, *ops, op);
}

static inline void slv_keep_ops(slv_compiler *c, slv_ops *ops, slv_ops more)
{
    SLV_FOR_EACH (op, more)
        slv_keep_op(c, ops, *op);
}

/* Adds nothing if there are no moves. */
void slv_add_transfer(slv_compiler *c, slv_ops *ops, const slv_grid *grid, slv_where where,
                      const char *name, slv_moves moves);

/* Adds nothing, and returns NULL, if there are no points. `from` may be NULL. */
slv_op *slv_add_copy(slv_compiler *c, slv_ops *ops, slv_op copy, slv_binding to, slv_slot *from);

/* Whether any rank sends a message for it. */
bool slv_op_sends(const slv_op *op);

/* The points that a task or a copy covers, on the whole grid. */
slv_boxes slv_points_of_op(slv_compiler *c, const slv_op *op);

/* The slot that plays this one's part in a pass of a temporal block. No memory is traded between
 * those, so a result's two slots take turns. */
slv_slot *slv_slot_in_turn(const slv_op *loop, slv_slot *slot, int turn);

/* Replaces each list of ops of a loop, and of the loops within it. */
typedef slv_ops slv_rewrite(slv_compiler *c, slv_op *loop, slv_ops ops);
void slv_rewrite_lists(slv_compiler *c, slv_op *loop, slv_rewrite *rewrite);

static inline bool slv_is_loop_of_substeps(const slv_op *op)
{
    return op->kind == SLV_OP_LOOP && op->loop->substeps > 0;
}

#endif
