#include "datawarehouse/particles/migrate.h"

#include "datawarehouse/mesh/shares.h"
#include "datawarehouse/particles/homes.h"
#include "runtime/comm/message.h"
#include "runtime/runtime.h"

#include <string.h>

/* No plan is running, and MPI keeps a later plan's messages behind these. */
enum {
    TAG = SLV_MAX_TAG
};

enum {
    QUERIES_AT_ONCE = 1024 /* before their memory is freed */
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
typedef struct messages_by_rank {
    int64_t *counts;
    char **starts;
    int64_t total;
} messages_by_rank;

typedef struct route {
    int64_t particle;
    int64_t place; /* in the message */
    int rank;
} route;

typedef struct migration {
    const slv_particle_work *work;
    slv_particles *set;
    slv_runtime *rt;
    slv_range left;
    int64_t emigrants;
    slv_arena arena;
    slv_arena queries; /* of the finer levels */
    messages_by_rank out;
    messages_by_rank in;
    SLV_LIST(slv_message) messages;
} migration;

bool slv_particles_copy(const slv_particle_work *work, slv_space to, slv_range range)
{
    const slv_particles *set = work->set;
    slv_runtime *rt = set->grid->rt;
    if (work->space == SLV_HOST || range.first == range.end)
        return true;
    for (int n = 0; n < slv_column_count(set); n++) {
        slv_var *var = set->vars[n];
        if (!slv_array_reserve(rt, slv_values_of(var), SLV_HOST))
            return false;
        rt->device->calls->copy_bytes(rt->device, 0, slv_value_at(var, to, range.first),
                                      slv_value_at(var, !to, range.first),
                                      (size_t)(range.end - range.first) * slv_bytes_each(var));
    }
    return slv_wait_in(rt, SLV_GPU) == SLV_OK;
}

static int owner_of(migration *m, owners *all, const double *position)
{
    const int on_finer_level = slv_owner_on_finer_levels(&m->queries, m->set->grid, position);
    if (on_finer_level >= 0)
        return on_finer_level;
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

static bool lay_out_messages(migration *m, messages_by_rank *it, slv_scratch *room)
{
    const size_t bytes = slv_particle_bytes(m->set);
    for (int rank = 0; rank < m->rt->ranks; rank++)
        it->total += it->counts[rank];
    char *next = slv_scratch_take(m->rt, room, SLV_HOST, (size_t)it->total * bytes);
    it->starts = SLV_NEW(&m->arena, char *, m->rt->ranks);
    for (int rank = 0; next && rank < m->rt->ranks; rank++) {
        it->starts[rank] = next;
        next += (size_t)it->counts[rank] * bytes;
    }
    return next != NULL;
}

/* Returns how many there are. */
static int64_t find_routes(migration *m, slv_range left, route *routes)
{
    int *fates = (int *)slv_value_at(m->set->vars[SLV_ALIVE_VAR], SLV_HOST, 0);
    const double *positions = (double *)slv_value_at(m->set->vars[SLV_POSITION_VAR], SLV_HOST, 0);
    owners known = {.locator = slv_domain_of(m->set->grid).locator};
    m->queries.escape = m->arena.escape;
    int64_t count = 0;
    for (int64_t particle = left.first; particle < left.end; particle++) {
        routes[count].particle = particle;
        count += fates[particle] == SLV_EMIGRATES;
    }
    for (route *each = routes; each < routes + count; each++) {
        if ((each - routes) % QUERIES_AT_ONCE == 0)
            slv_arena_free(&m->queries);
        fates[each->particle] = SLV_STAYS;
        each->rank = owner_of(m, &known, positions + 3 * each->particle);
        each->place = m->out.counts[each->rank]++;
    }
    return count;
}

static void pack(migration *m, slv_range left, int64_t emigrants)
{
    slv_particles *set = m->set;
    route *routes = slv_scratch_take(m->rt, &set->lists[SLV_HOST], SLV_HOST,
                                     (size_t)(emigrants + 1) * sizeof *routes);
    const int64_t count = routes ? find_routes(m, left, routes) : 0;
    if (!lay_out_messages(m, &m->out, &set->outbox))
        return;
    int64_t words_before = 0;
    for (int n = 0; n < slv_column_count(set); n++) {
        const slv_word *values = (const slv_word *)slv_value_at(set->vars[n], SLV_HOST, 0);
        const int64_t words = (int64_t)(slv_bytes_each(set->vars[n]) / sizeof *values);
        for (const route *each = routes; each < routes + count; each++) {
            const slv_word *from = values + each->particle * words;
            slv_word *to = (slv_word *)m->out.starts[each->rank] +
                           words_before * m->out.counts[each->rank] + each->place * words;
            for (int64_t word = 0; word < words; word++)
                to[word] = from[word];
        }
        words_before += words;
    }
}

static void unpack(migration *m)
{
    slv_particles *set = m->set;
    const slv_range arrived = {set->all.end, set->all.end + m->in.total};
    for (int n = 0; n < slv_column_count(set) && m->in.total > 0; n++) {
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
    slv_find_homes(set, arrived);
    if (slv_particles_copy(m->work, SLV_GPU, arrived))
        set->all.end = arrived.end;
}

static void open_messages(migration *m, slv_direction direction, const messages_by_rank *it)
{
    const size_t bytes = slv_particle_bytes(m->set);
    for (int rank = 0; rank < m->rt->ranks; rank++) {
        if (it->counts[rank] == 0)
            continue;
        SLV_APPEND(&m->arena, m->messages, (slv_message){0});
        slv_message *message = &m->messages.items[m->messages.count - 1];
        *message = slv_message_open(m->rt, &m->arena, direction, it->starts[rank],
                                    (size_t)it->counts[rank] * bytes, rank, TAG);
        if (direction == SLV_SEND && m->work->waiting) {
            m->rt->ledger->messages += message->part_count;
            m->rt->ledger->message_bytes += (double)it->counts[rank] * (double)bytes;
        }
    }
}

static void exchange(const migration *m)
{
    SLV_FOR_EACH (message, m->messages)
        slv_message_start(message);
    unsigned turns = 0;
    SLV_FOR_EACH (message, m->messages)
        while (!slv_message_done(message))
            slv_workers_pause(m->rt->workers, &turns);
}

static void prepare_sends(void *context)
{
    migration *m = context;
    m->out.counts = SLV_NEW(&m->arena, int64_t, m->rt->ranks);
    m->in.counts = SLV_NEW(&m->arena, int64_t, m->rt->ranks);
    if (m->emigrants > 0 && slv_particles_copy(m->work, SLV_HOST, m->left))
        pack(m, m->left, m->emigrants);
}

static void prepare_messages(void *context)
{
    migration *m = context;
    if (lay_out_messages(m, &m->in, &m->set->inbox)) {
        open_messages(m, SLV_RECEIVE, &m->in);
        open_messages(m, SLV_SEND, &m->out);
    }
}

static void attempt(migration *m, void (*work)(void *context))
{
    slv_work_in(m->rt, &m->arena, work, m, "to move particles \"%s\"", m->set->name);
}

/* No message starts until every rank has room for all of its own. */
slv_status slv_particles_migrate(const slv_particle_work *work, slv_range left, int64_t emigrants)
{
    migration m = {work, work->set, work->set->grid->rt, left, emigrants, .arena = {0}};
    attempt(&m, prepare_sends);
    slv_charge_work(work, work->working);
    if (!slv_agree(m.rt) && m.in.counts) {
        SLV_MPI(
            MPI_Alltoall(m.out.counts, 1, MPI_INT64_T, m.in.counts, 1, MPI_INT64_T, m.rt->comm));
        attempt(&m, prepare_messages);
        if (!slv_particles_make_room(m.set, work->space, m.set->all.end + m.in.total)) {
            exchange(&m);
            slv_charge_work(work, work->waiting);
            unpack(&m);
        }
    }
    SLV_FOR_EACH (message, m.messages)
        slv_message_close(message);
    slv_arena_free(&m.queries);
    slv_arena_free(&m.arena);
    slv_charge_work(work, work->working);
    return slv_agree(m.rt);
}
