/* A compiled graph: its loops, their plans, and the memory that only they use. */
#ifndef SLV_SCHEDULER_EXECUTE_PROGRAM_H
#define SLV_SCHEDULER_EXECUTE_PROGRAM_H

#include "datawarehouse/variable.h"
#include "scheduler/execute/body.h"
#include "scheduler/execute/segment.h"

typedef struct slv_loop slv_loop;

/* One of the three. */
typedef struct slv_section {
    slv_plan *plan;
    slv_loop *loop;
    const struct slv_migration *migration;
} slv_section;

typedef struct slv_swap {
    slv_array *old_array;
    slv_array *new_array;
} slv_swap;

struct slv_loop {
    slv_graph *graph;
    const slv_repeat_desc *repeat; /* NULL for the outermost */
    int substeps;                  /* of a loop that has those in place of a clock, or 0 */
    slv_plan *prologue;            /* sets up what passes do not change; may be NULL */
    SLV_LIST(slv_section) sections;
    slv_plan *undo;              /* after a rejected pass; may be NULL */
    SLV_LIST(slv_swap) swaps;    /* made after each pass */
    SLV_LIST(slv_loop *) nested; /* if it is resident, its inner loops and those of its substeps */
    struct slv_temporal_block
        *temporal_block; /* NULL unless several passes can share their tiles */

    int clock_entry;
    int first_reduction;
    int reduction_count;
    int alarm_count;     /* the first so many have a `failure` */
    int rejection_entry; /* SLV_NO_ENTRY unless a task can reject a pass */

    /* Each plan is one segment, and the device ticks the clock: a pass needs nothing from the host.
     * A loop of substeps is resident if the loop around it is. */
    bool resident;
    bool has_sections; /* a pass of a resident loop is more than one plan; see sections.h */
    bool reads_clock;  /* a task or the clock needs each pass's time or reductions at once */
    bool reads_dt;     /* likewise, in passes whose time step changes */
    SLV_LIST(slv_array *) partials; /* on the device; they have room for many iterations */
    bool haltable;         /* a halted clock stops all its work, so extra passes may be queued */
    int64_t likely_passes; /* as many as the last time */
    double pass_seconds;
    double *entries_before; /* a batch, if that runs on linked devices */
    int retries;            /* of the present step */

    /* Of an inner loop that is a section of a resident one, and of the latter. */
    bool is_section, has_guess;
    double guess;          /* of its passes */
    int64_t right_guesses; /* passes since the host last had to end an inner loop */
};

typedef struct slv_reservation {
    slv_array *array;
    unsigned spaces;
    bool owned; /* by the program, and not by a variable */
} slv_reservation;

/* A variable that outlives the program's passes. */
typedef struct slv_lasting {
    slv_var *var;
    bool written;
    const slv_task *first_reader; /* if a task needs its value from before the program */
} slv_lasting;

typedef struct slv_constant_copy {
    const void *data;
    size_t size;
    size_t offset;
} slv_constant_copy;

/* Where a run began, for spreading injected faults over it and over the ranks. */
typedef struct slv_aim {
    int64_t first_fault;
    int64_t first_pass;
    double first_time;
    double first_until;
    int64_t points_before; /* that faults can strike, on the ranks before this one */
    int64_t points;
} slv_aim;

/* A reduction over the levels that have run so far. */
typedef struct slv_total {
    slv_scalar *scalar;
    int entry;
} slv_total;

/* A reduction on an adapted grid, and whether it was compiled as the limit of subcycled steps. */
typedef struct slv_limit {
    slv_scalar *scalar;
    bool is_scaled;
} slv_limit;

typedef struct slv_scattering {
    const slv_task *task;
    slv_mishap *mishaps; /* by target, from the pool */
} slv_scattering;

struct slv_program {
    slv_runtime *rt;
    slv_arena arena;
    uint64_t declarations; /* the runtime's count when this was compiled */
    bool runs_once;        /* for the runtime itself, and then it is freed */
    slv_loop *loop;
    SLV_LIST(slv_plan *) plans;

    /* Every scalar and clock has entries in this table. The host's copy is the master. */
    slv_array entries;
    int *entry_of;     /* by a scalar's id */
    bool *reduces;     /* by the same: a pass gives it a new value */
    int substep_entry; /* which of its steps a level is making, within one of the level before */
    int first_saved;   /* as in slv_clock */
    int saved_count;

    /* On an adapted grid. */
    int levels;                         /* that it runs on; 0 on any other */
    int steps_of_level[SLV_MAX_LEVELS]; /* in one pass */
    SLV_LIST(slv_total) totals;
    SLV_LIST(slv_limit) limits;
    int first_step_entry; /* of the step at each depth of substeps; 0 if there are none */

    slv_array constants;
    SLV_LIST(slv_constant_copy) constant_copies;

    SLV_LIST(slv_reservation) reservations;
    SLV_LIST(slv_lasting) variables;
    bool feeds_back; /* it writes what it reads, so a second pass may give other values */
    SLV_LIST(slv_scattering) scatters;

    /* For guarded and fused nodes: a part for the GPU's patch functions, and then one for each
     * worker. */
    slv_array scratch;
    size_t scratch_parts[SLV_SPACES];
    bool protects;
    SLV_LIST(slv_guarded *) targets; /* of injected faults */
    slv_aim aim;

    /* For fusion. */
    int group_count;
    SLV_LIST(struct slv_group_launch *) launches;
    double unfused_cost, saved_cost; /* estimated, of a pass of each loop */
    double unfused_bytes;            /* more, that its temporaries would take without it */
    bool awaits_repeats;             /* it would be fused if its graph were run often */
    bool fuses_sum, has_march;
    bool has_temporal_block;

    /* For --protect and --skew-steps. A `why` is the first obstacle that the compiler met. */
    bool has_region, has_chain, has_inner_temporal_block;
    const char *why_unprotected, *why_no_chain, *why_no_temporal_block;

    bool heeds_outlook; /* its graph's */
    bool lacks_ghosts;  /* for its skewed or fused tiles, so it must be compiled again */

    /* Hears of the steps that end within a round. */
    struct {
        void (*note)(void *context, const struct slv_program *program, int64_t steps);
        void *context;
    } observer;

    /* Asked as each plan closes whether this rank wants the run to stop. */
    struct {
        bool (*wanted)(const void *context);
        const void *context;
    } stop;
    bool stop_agreed;

    /* The plans that have run since the ranks last shared their statuses. */
    struct {
        int64_t plans, most_plans;
        double since;
        slv_account *account; /* of the last one's closing node */
    } unshared;
};

/* Gives a new program its messages and events, unless its arrays would not fit. Collective. */
void slv_program_open(slv_program *program);

/* Other programs swap arrays with the variables, so this is needed before every run. */
void slv_program_reserve(slv_program *program);

void slv_program_free(slv_program *program);

/* Outdates every program, and frees their arrays now, to make room for their successors'. */
void slv_outdate_programs(slv_runtime *rt);

static inline bool slv_stop_is_wanted(const slv_program *program)
{
    return program->stop.wanted && program->stop.wanted(program->stop.context);
}

/* The loop whose clock halts the work of this one. */
static inline slv_loop *slv_clocked_loop(const slv_program *program, slv_loop *loop)
{
    return loop->substeps ? program->loop : loop;
}

static inline slv_segment *slv_only_segment(const slv_loop *resident)
{
    return resident->sections.items->plan->segments.items[0];
}

/* What a pass computed becomes the old data. */
static inline void slv_swap_versions(const slv_loop *loop)
{
    SLV_FOR_EACH (swap, loop->swaps)
        slv_array_swap(swap->old_array, swap->new_array);
}

/* Of all the arrays that it uses. */
static inline double slv_array_bytes_of(const slv_program *program)
{
    double bytes = 0;
    SLV_FOR_EACH (reservation, program->reservations)
        bytes += (double)reservation->array->bytes;
    return bytes;
}

static inline char *slv_scratch_of(const slv_program *program, int worker)
{
    const size_t *parts = program->scratch_parts;
    return (char *)program->scratch.memory[SLV_HOST].data + parts[SLV_GPU] +
           (size_t)worker * parts[SLV_HOST];
}

static inline double *slv_entries(const slv_program *program)
{
    return program->entries.memory[SLV_HOST].data;
}

static inline slv_clock *slv_clock_of(const slv_program *program, const slv_loop *loop)
{
    return (slv_clock *)(slv_entries(program) + loop->clock_entry);
}

#endif
