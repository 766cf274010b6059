#include "datawarehouse/particles/migrate.h"

#include "runtime/comm/message.h"
#include "runtime/geometry/layout.h"
#include "runtime/runtime.h"

#include <string.h>

enum {
    NO_OWNER = -1,

    /* No plan is running, and MPI keeps a later plan's messages behind these. */
    TAG = SLV_MAX_TAG
};

typedef struct owner {
    int rank;
    slv_box cells;
} owner;

/* The layout's answers so far. Asking it takes longer than searching these. */
typedef struct owners {
    slv_locator locator;
    SLV_LIST(owner) known;
} owners;

/* What goes to, or comes from, each rank. A message has its particles' variables one by one. */
typedef struct mail {
    int64_t *counts;
    char **starts;
    int64_t total;
} mail;

typedef struct migration {
    const slv_particle_work *work;
    slv_particles *set;
    slv_runtime *rt;
    slv_arena arena;
    mail out;
    mail in;
} migration;

bool slv_particles_copy(const slv_particle_work *work, slv_space to, slv_range range)
{
    const slv_particles *set = work->set;
    slv_runtime *rt = set->grid->rt;
    if (work->space == SLV_HOST || range.first == range.end)
        return true;
    for (int n = 0; n < set->var_count; n++) {
        slv_var *var = set->vars[n];
        if (!slv_array_reserve(rt, slv_values_of(var), SLV_HOST))
            return false;
        rt->device->calls->transfer(rt->device, 0, slv_value_at(var, to, range.first),
                                    slv_value_at(var, !to, range.first),
                                    (size_t)(range.end - range.first) * slv_bytes_each(var));
    }
    rt->device->calls->wait(rt->device);
    return slv_device_status(rt) == SLV_OK;
}

static int owner_of(migration *m, owners *all, const double *position)
{
    slv_box cell;
    for (int axis = 0; axis < 3; axis++) {
        cell.lo[axis] = slv_locate(&all->locator, axis, position[axis]);
        cell.hi[axis] = cell.lo[axis] + 1;
    }
    SLV_FOR_EACH (each, all->known)
        if (slv_box_overlaps(each->cells, cell))
            return each->rank;
    const slv_grid *grid = m->set->grid;
    const slv_share share =
        *slv_shares_holding(&m->arena, grid, m->rt->ranks, slv_patches_under(grid, cell)).items;
    SLV_APPEND(&m->arena, all->known, (owner){share.rank, slv_cells_of(grid, share.patches)});
    return share.rank;
}

static void make_envelopes(migration *m, mail *it)
{
    const size_t bytes = slv_particle_bytes(m->set);
    it->starts = SLV_NEW(&m->arena, char *, m->rt->ranks);
    for (int rank = 0; rank < m->rt->ranks; rank++) {
        if (it->counts[rank] > 0)
            it->starts[rank] = SLV_NEW(&m->arena, char, (size_t)it->counts[rank] * bytes);
        it->total += it->counts[rank];
    }
}

static void pack(migration *m, slv_range left)
{
    slv_var *const *vars = m->set->vars;
    owners known = {.locator = slv_domain_of(m->set->grid).locator};
    int *to = SLV_NEW(&m->arena, int, left.end - left.first);
    for (int64_t particle = left.first; particle < left.end; particle++) {
        int *fate = (int *)slv_value_at(vars[SLV_ALIVE_VAR], SLV_HOST, particle);
        to[particle - left.first] = NO_OWNER;
        if (*fate != SLV_EMIGRATES)
            continue;
        *fate = SLV_STAYS;
        const int rank = owner_of(
            m, &known, (const double *)slv_value_at(vars[SLV_POSITION_VAR], SLV_HOST, particle));
        to[particle - left.first] = rank;
        m->out.counts[rank]++;
    }
    make_envelopes(m, &m->out);

    char **next = SLV_NEW(&m->arena, char *, m->rt->ranks);
    memcpy((void *)next, (const void *)m->out.starts, (size_t)m->rt->ranks * sizeof *next);
    for (int n = 0; n < m->set->var_count; n++) {
        const size_t bytes = slv_bytes_each(vars[n]);
        for (int64_t particle = left.first; particle < left.end; particle++) {
            const int rank = to[particle - left.first];
            if (rank != NO_OWNER)
                next[rank] = mempcpy(next[rank], slv_value_at(vars[n], SLV_HOST, particle), bytes);
        }
    }
}

static void unpack(migration *m)
{
    slv_particles *set = m->set;
    const slv_range arrived = {set->all.end, set->all.end + m->in.total};
    for (int n = 0; n < set->var_count && m->in.total > 0; n++) {
        if (!slv_array_reserve(m->rt, slv_values_of(set->vars[n]), SLV_HOST))
            return;
        char *to = slv_value_at(set->vars[n], SLV_HOST, arrived.first);
        for (int rank = 0; rank < m->rt->ranks; rank++) {
            const size_t bytes = (size_t)m->in.counts[rank] * slv_bytes_each(set->vars[n]);
            if (bytes == 0)
                continue;
            to = mempcpy(to, m->in.starts[rank], bytes);
            m->in.starts[rank] += bytes;
        }
    }
    if (slv_particles_copy(m->work, SLV_GPU, arrived))
        set->all.end = arrived.end;
}

typedef SLV_LIST(slv_message) messages;

static void open_messages(migration *m, slv_direction direction, const mail *it, messages *all)
{
    const size_t bytes = slv_particle_bytes(m->set);
    for (int rank = 0; rank < m->rt->ranks; rank++) {
        if (it->counts[rank] == 0)
            continue;
        SLV_APPEND(&m->arena, *all, (slv_message){0});
        slv_message *message = &all->items[all->count - 1];
        *message = slv_message_open(m->rt, &m->arena, direction, it->starts[rank],
                                    (size_t)it->counts[rank] * bytes, rank, TAG);
        if (direction == SLV_SEND && m->work->waiting) {
            m->rt->ledger->messages += message->part_count;
            m->rt->ledger->message_bytes += (double)it->counts[rank] * (double)bytes;
        }
    }
}

static void exchange(const migration *m, messages all)
{
    SLV_FOR_EACH (message, all)
        slv_message_start(message);
    unsigned turns = 0;
    SLV_FOR_EACH (message, all)
        while (!slv_message_done(message))
            slv_workers_pause(m->rt->workers, &turns);
}

static void fail_for_memory(const migration *m)
{
    slv_fail(m->rt, SLV_NO_MEMORY, "rank %d has no memory to move particles \"%s\"", m->rt->rank,
             m->set->name);
}

static void prepare_sends(migration *m, slv_range left)
{
    jmp_buf escape;
    m->arena.escape = &escape;
    if (setjmp(escape) == 0) {
        m->out.counts = SLV_NEW(&m->arena, int64_t, m->rt->ranks);
        m->in.counts = SLV_NEW(&m->arena, int64_t, m->rt->ranks);
        if (slv_particles_copy(m->work, SLV_HOST, left))
            pack(m, left);
    } else {
        fail_for_memory(m);
    }
    m->arena.escape = NULL;
}

static void prepare_messages(migration *m, messages *all)
{
    jmp_buf escape;
    m->arena.escape = &escape;
    if (setjmp(escape) == 0) {
        make_envelopes(m, &m->in);
        open_messages(m, SLV_RECEIVE, &m->in, all);
        open_messages(m, SLV_SEND, &m->out, all);
    } else {
        fail_for_memory(m);
    }
    m->arena.escape = NULL;
}

/* No message starts until every rank has room for all of its own. */
slv_status slv_particles_migrate(const slv_particle_work *work, slv_range left)
{
    migration m = {work, work->set, work->set->grid->rt, .arena = {0}};
    messages all = {0};
    prepare_sends(&m, left);
    slv_charge_work(work, work->working);
    if (!slv_agree(m.rt)) {
        SLV_MPI(
            MPI_Alltoall(m.out.counts, 1, MPI_INT64_T, m.in.counts, 1, MPI_INT64_T, m.rt->comm));
        prepare_messages(&m, &all);
        if (!slv_particles_make_room(m.set, work->space, m.set->all.end + m.in.total)) {
            exchange(&m, all);
            slv_charge_work(work, work->waiting);
            unpack(&m);
        }
    }
    SLV_FOR_EACH (message, all)
        slv_message_close(message);
    slv_arena_free(&m.arena);
    slv_charge_work(work, work->working);
    return slv_agree(m.rt);
}
