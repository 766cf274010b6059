#include "scheduler/ir/geometry.h"

/* A worker takes about as long to wake as to plan for so many blocks. */
enum {
    BLOCKS_PER_HELPER = 32
};

typedef struct slv_planning {
    slv_planner *plan;
    void *context;
    int blocks;
} slv_planning;

typedef struct team {
    slv_compiler *c;
    atomic_int next; /* piece */
    atomic_int helpers;
    atomic_bool lacks_memory;
} team;

typedef struct member {
    team *team;
    slv_arena arena; /* a copy, so that no two members write to one cache line */
} member;

void slv_plan_later(slv_compiler *c, const slv_layout *layout, slv_planner *plan, void *context)
{
    SLV_APPEND(&c->scratch, c->unplanned, (slv_planning){plan, context, layout->own.count});
}

static void take_pieces(void *context)
{
    member *me = context;
    const slv_compiler *c = me->team->c;
    for (int n; (n = atomic_fetch_add(&me->team->next, 1)) < c->unplanned.count;)
        c->unplanned.items[n].plan(&me->arena, c->unplanned.items[n].context);
}

static void work_in(team *all, slv_arena *arena)
{
    member me = {all, *arena};
    if (!slv_arena_try(&me.arena, take_pieces, &me))
        atomic_store(&all->lacks_memory, true);
    arena->chunks = me.arena.chunks;
}

static void help(void *context, slv_ticket ticket, int worker, bool waited)
{
    (void)worker, (void)waited;
    team *all = context;
    work_in(all, &all->c->hierarchy->scratch[ticket.home]);
    atomic_fetch_sub(&all->helpers, 1);
}

void slv_plan_now(slv_compiler *c)
{
    slv_workers *workers = c->rt->workers;
    int blocks = 0;
    SLV_FOR_EACH (piece, c->unplanned)
        blocks += piece->blocks;
    const int members = slv_min(slv_min(c->rt->placement.threads, SLV_MOST_PLANNERS),
                                slv_min(c->unplanned.count, 1 + blocks / BLOCKS_PER_HELPER));
    team all = {c, .helpers = slv_max(members - 1, 0)};
    if (members > 1)
        slv_workers_assign(workers, help, &all, 1, false);
    for (int home = 1; home < members; home++)
        slv_workers_offer(workers, home, 0, 1);
    work_in(&all, &c->scratch);
    for (unsigned turns = 0; atomic_load(&all.helpers) > 0;)
        if (!slv_workers_help(workers, turns))
            slv_workers_pause(workers, &turns);
    c->unplanned.count = 0;
    if (atomic_load(&all.lacks_memory))
        longjmp(c->escape, 1);
}
