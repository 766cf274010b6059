/* What the parts of the source's writer share.
 *
 * A kernel has branches, each with its own thread blocks and some independent members. A thread is
 * at (x0, x1, x2), counted from its part's first cell. If the group marches, it goes along the
 * grid's last axis, and evaluates each member as far ahead as later ones need it. In a group with
 * a ring, the branches share a thread block: see ring.h. */
#ifndef SLV_SCHEDULER_EMIT_SOURCE_WRITER_H
#define SLV_SCHEDULER_EMIT_SOURCE_WRITER_H

#include "scheduler/emit/source/source.h"

typedef SLV_LIST(char) slv_text;

/* What one member has made of one operand. It is v<number>_<n>, where n counts the member's offsets
 * or, in a march, the thread's rows in each plane since it was made. */
typedef struct slv_version {
    int number;
    const slv_var *var;
    const slv_member *writer;
    int oldest;
} slv_version;

typedef struct slv_operand_state {
    const char *pointer; /* its name, once it is declared */
    const char *start;   /* in the ring, once it is used there */
    const char *stem;    /* of the names of its loaded values */
    bool *loaded;        /* by offset */
    slv_version *version;
    slv_box column; /* the offsets whose loads a thread of several rows carries along */

    /* The planes of shared memory in which a member finds it, by the offset along the march. */
    const slv_member *shared_by;
    int first_offset;
    int *first_planes;
} slv_operand_state;

typedef struct slv_writer {
    slv_compiler *c;
    const slv_group *group;
    slv_group_launch *launch;
    const slv_launch_plan *plan;
    bool is_listed;    /* the kernel looks up its part, as `m`, and the text suits any */
    slv_box range;     /* of the threads' coordinates; if it is listed, in a part like the domain */
    int along;         /* as in the plan, if threads keep planes in registers */
    unsigned staggers; /* a bit for each geometry that is used */
    int most_planes, most_exchanges;

    /* Of a group with a ring. */
    bool produces;                     /* the present branch does */
    const slv_operand_state *produced; /* as the producers left them */
    bool reads_edges;                  /* a consumer's read leads along two axes at once */
    SLV_LIST(int) starts;              /* in the ring, of what each branch reads in turn */

    /* Of the present branch. Its names count from 0, so that branches can turn out the same. */
    slv_text pointers; /* their declarations */
    slv_text text;
    int after_first; /* the length of that, once its first member was written */
    slv_text stores; /* that are put off, so that loads need not wait for them */
    int stored_values;
    int first_pointer, first_start, names, exchanges;
    slv_operand_state *operands;
    const char **terms; /* by the group's reductions: their names, if they are used */
    SLV_LIST(slv_version *) versions;
    SLV_LIST(const slv_use *) scalars;  /* that are loaded before a ring's loop, as s0, s1, ... */
    SLV_LIST(const char *) fixed_tests; /* that a march makes once, into the bits of `passed` */
} slv_writer;

/* Appends to a text, or to the branch's. */
void slv_say_in(slv_writer *w, slv_text *text, const char *format, ...) SLV_PRINTF(3);
#define SLV_SAY(w, ...) slv_say_in(w, &(w)->text, __VA_ARGS__)

/* Text in the scratch arena. */
const char *slv_words(slv_writer *w, const char *format, ...) SLV_PRINTF(2);
const char *slv_words_of(slv_writer *w, slv_text text);

/* These return expressions. An offset is from the thread's place. */

/* A field of the thread's slv_launch_part. */
#define SLV_OF_PART(w, field) slv_of_part(w, #field, -1, (w)->plan->parts->field)
#define SLV_ALONG(w, field, axis) slv_of_part(w, #field, axis, (w)->plan->parts->field[axis])
const char *slv_of_part(slv_writer *w, const char *field, int axis, int64_t value);

/* On an adapted grid, whether a point lies no more than `beyond` past the block's last cell. */
const char *slv_is_near_block(slv_writer *w, const int offset[3], const int beyond[3]);

/* The kernel's next pointer, which is to have the value found at `source`. */
const char *slv_pointer_to(slv_writer *w, void *const *source);
const char *slv_index_at(slv_writer *w, int axis, int offset); /* within the domain, if periodic */
const char *slv_is_within(slv_writer *w, slv_box box, const int offset[3]); /* NULL for never */

/* Takes tests that are joined by " && ". In a light march they would outnumber the arithmetic, so
 * those that do not change along it are made before its loop. */
const char *slv_test_of(slv_writer *w, const char *format, ...) SLV_PRINTF(2);

/* An operand's element. It is one of the array's even if the offset leads beyond that. */
const char *slv_element_at(slv_writer *w, int operand, const int offset[3], int component);

/* Declares a pointer to a member's scalar or constant, or to a wall's. */
const char *slv_value_of_use(slv_writer *w, const slv_use *use, slv_view *view);

/* The start of a call, up to its list of arguments. */
const char *slv_call_of(slv_writer *w, const slv_kernel *kernel, unsigned stagger,
                        const int offset[3]);

static inline const char *slv_identity_of(const slv_scalar *scalar)
{
    return scalar->reduction == SLV_REDUCE_SUM   ? "0"
           : scalar->reduction == SLV_REDUCE_MIN ? "INFINITE"
                                                 : "-INFINITE";
}

/* A point's place in a box, x first. */
static inline int slv_number_in(slv_box box, const int at[3])
{
    return at[0] - box.lo[0] +
           slv_box_length(box, 0) *
               (at[1] - box.lo[1] + slv_box_length(box, 1) * (at[2] - box.lo[2]));
}

#endif
