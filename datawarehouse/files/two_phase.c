#include "datawarehouse/files/two_phase.h"

#include "runtime/runtime.h"
#include "runtime/settings/io_hints.h"

#include <stdlib.h>
#include <string.h>

/* Points that follow each other in a slab. */
typedef struct run {
    int first, count;
} run;

enum {
    RUNS,
    POINTS,
    KINDS
};

/* What goes to each rank, or comes from it, in one round. */
typedef struct side {
    int *counts[KINDS];
    int *starts[KINDS];
    char *data[KINDS];
    size_t room[KINDS];
} side;

typedef struct mover {
    const slv_two_phase *job;
    slv_runtime *rt;
    size_t sizes[KINDS];
    MPI_Datatype types[KINDS];

    /* Each aggregator has `rounds` slabs in a row. A round's slabs are then spread over the whole
     * dataset, and every owner has about one slab's worth to send. */
    int aggregators;
    int64_t rounds, round;

    side owner, aggregator;
    int *totals; /* the counts again, a pair for each rank, sent and then received */
    char *slab;
} mover;

/* Aggregators are spread evenly over the ranks, and so over the machines. */
static int rank_of(const mover *m, int64_t aggregator)
{
    return (int)(aggregator * m->rt->ranks / m->aggregators);
}

static int64_t own_slab(const mover *m)
{
    const int64_t ranks = m->rt->ranks;
    const int64_t aggregator = ((int64_t)m->rt->rank * m->aggregators + ranks - 1) / ranks;
    const int64_t slab = aggregator * m->rounds + m->round;
    return rank_of(m, aggregator) == m->rt->rank && slab < m->job->slabs.count ? slab : -1;
}

/* A part of a row, on its way to or from an aggregator. */
typedef void visitor(mover *m, int rank, slv_portion row, run place);

static void visit_rows(mover *m, const slv_portion *portion, int64_t slab, visitor *visit)
{
    const slv_range span = slv_span_of_slab(&m->job->slabs, slab);
    const int rank = rank_of(m, slab / m->rounds);
    const int64_t rows = slv_count_rows(portion);
    for (int64_t n = slv_first_row_past(portion, span.first); n < rows; n++) {
        slv_portion row = slv_row_of(portion, n);
        const int64_t start = slv_start_of(&row);
        if (start >= span.end)
            return;
        const int skipped = start < span.first ? (int)(span.first - start) : 0;
        if (start + slv_box_length(row.points, 0) > span.end)
            row.points.hi[0] = row.points.lo[0] + (int)(span.end - start);
        row.points.lo[0] += skipped;
        visit(m, rank, row,
              (run){(int)(start + skipped - span.first), slv_box_length(row.points, 0)});
    }
}

static void visit_round(mover *m, visitor *visit)
{
    const slv_slabs *slabs = &m->job->slabs;
    for (int kind = 0; kind < KINDS; kind++)
        memset(m->owner.counts[kind], 0, (size_t)m->rt->ranks * sizeof(int));
    SLV_FOR_EACH (portion, m->job->portions) {
        const slv_portion last_row = slv_row_of(portion, slv_count_rows(portion) - 1);
        const int64_t first = slv_slab_with(slabs, slv_start_of(portion));
        const int64_t last =
            slv_slab_with(slabs, slv_start_of(&last_row) + slv_box_length(last_row.points, 0) - 1);
        for (int64_t slab = first + (m->round + m->rounds - first % m->rounds) % m->rounds;
             slab <= last; slab += m->rounds)
            visit_rows(m, portion, slab, visit);
    }
}

/* Where the next of them for a rank lies in the owner's buffer. */
static void *take(mover *m, int kind, int rank, int count)
{
    const size_t at = (size_t)m->owner.starts[kind][rank] + (size_t)m->owner.counts[kind][rank];
    m->owner.counts[kind][rank] += count;
    return m->owner.data[kind] + at * m->sizes[kind];
}

static void count_row(mover *m, int rank, slv_portion row, run place)
{
    (void)row;
    m->owner.counts[RUNS][rank] += rank != m->rt->rank;
    m->owner.counts[POINTS][rank] += rank != m->rt->rank ? place.count : 0;
}

static void list_row(mover *m, int rank, slv_portion row, run place)
{
    (void)row;
    if (rank == m->rt->rank)
        return;
    *(run *)take(m, RUNS, rank, 1) = place;
    take(m, POINTS, rank, place.count);
}

/* An aggregator's own points need no message. */
static void move_row(mover *m, int rank, slv_portion row, run place)
{
    char *values = rank == m->rt->rank ? m->slab + (size_t)place.first * m->sizes[POINTS]
                                       : take(m, POINTS, rank, place.count);
    if (m->job->into)
        slv_unpack_row(m->job->var, m->job->into, row, values);
    else
        slv_pack_row(m->job->var, row, values);
}

static int64_t total_of(const mover *m, const side *it, int kind)
{
    return (int64_t)it->starts[kind][m->rt->ranks - 1] + it->counts[kind][m->rt->ranks - 1];
}

static void make_room(const mover *m, side *it, int kind)
{
    for (int rank = 1; rank < m->rt->ranks; rank++)
        if (__builtin_add_overflow(it->starts[kind][rank - 1], it->counts[kind][rank - 1],
                                   &it->starts[kind][rank]))
            slv_fail(m->rt, SLV_BAD_INPUT,
                     "rank %d has too many points of \"%s\" to send at once; "
                     "give --io-hints a smaller cb_buffer_size",
                     m->rt->rank, m->job->var->name);
    const size_t bytes = (size_t)total_of(m, it, kind) * m->sizes[kind];
    if (bytes <= it->room[kind] || slv_failure(m->rt))
        return;
    free(it->data[kind]);
    it->room[kind] = bytes + bytes / 4;
    it->data[kind] = slv_calloc(m->rt, it->room[kind], 1);
}

static void send_all(const mover *m, const side *from, side *to, int kind)
{
    SLV_MPI(MPI_Alltoallv(from->data[kind], from->counts[kind], from->starts[kind], m->types[kind],
                          to->data[kind], to->counts[kind], to->starts[kind], m->types[kind],
                          m->rt->comm));
}

/* Tells the aggregators which points are whose. False is an agreed failure. */
static bool send_runs(mover *m)
{
    const ptrdiff_t ranks = m->rt->ranks;
    int *received = m->totals + KINDS * ranks;
    visit_round(m, count_row);
    for (ptrdiff_t n = 0; n < KINDS * ranks; n++)
        m->totals[n] = m->owner.counts[n % KINDS][n / KINDS];
    SLV_MPI(MPI_Alltoall(m->totals, KINDS, MPI_INT, received, KINDS, MPI_INT, m->rt->comm));
    for (ptrdiff_t n = 0; n < KINDS * ranks; n++)
        m->aggregator.counts[n % KINDS][n / KINDS] = received[n];
    for (int kind = 0; kind < KINDS; kind++) {
        make_room(m, &m->owner, kind);
        make_room(m, &m->aggregator, kind);
    }
    if (slv_agree(m->rt))
        return false;
    if (total_of(m, &m->owner, RUNS) > 0)
        visit_round(m, list_row);
    send_all(m, &m->owner, &m->aggregator, RUNS);
    return true;
}

/* Between the slab and the other ranks' messages. */
static void move_runs(const mover *m)
{
    const run *runs = (const run *)m->aggregator.data[RUNS];
    char *in_message = m->aggregator.data[POINTS];
    for (int64_t n = 0; n < total_of(m, &m->aggregator, RUNS); n++) {
        char *in_slab = m->slab + (size_t)runs[n].first * m->sizes[POINTS];
        const size_t bytes = (size_t)runs[n].count * m->sizes[POINTS];
        memcpy(m->job->into ? in_message : in_slab, m->job->into ? in_slab : in_message, bytes);
        in_message += bytes;
    }
}

static void make_round(mover *m)
{
    const slv_two_phase *job = m->job;
    if (job->into) {
        job->access(job->context, own_slab(m), m->slab);
        move_runs(m);
        send_all(m, &m->aggregator, &m->owner, POINTS);
        visit_round(m, move_row);
    } else {
        visit_round(m, move_row);
        send_all(m, &m->owner, &m->aggregator, POINTS);
        move_runs(m);
        job->access(job->context, own_slab(m), m->slab);
    }
}

void slv_move_in_two_phases(const slv_two_phase *job)
{
    enum {
        LISTS = 6 * KINDS /* two sides' counts and starts, and the totals both ways */
    };
    slv_runtime *rt = job->var->grid->rt;
    const ptrdiff_t ranks = rt->ranks;
    mover m = {job, rt, .sizes = {sizeof(run), slv_bytes_each(job->var)}};
    const int64_t most = slv_min((int)slv_io_hint(rt, "cb_nodes", ranks), rt->ranks);
    m.rounds = (job->slabs.count + most - 1) / most;
    m.aggregators = (int)((job->slabs.count + m.rounds - 1) / m.rounds);
    int *lists = slv_calloc(rt, (size_t)(LISTS * ranks), sizeof *lists);
    if (own_slab(&m) >= 0)
        m.slab = slv_calloc(rt, (size_t)slv_most_points(&job->slabs), m.sizes[POINTS]);
    if (!slv_agree(rt) && lists) {
        int *next = lists;
        for (int kind = 0; kind < KINDS; kind++, next += 4 * ranks) {
            m.owner.counts[kind] = next;
            m.owner.starts[kind] = next + ranks;
            m.aggregator.counts[kind] = next + 2 * ranks;
            m.aggregator.starts[kind] = next + 3 * ranks;
            SLV_MPI(MPI_Type_contiguous((int)m.sizes[kind], MPI_BYTE, &m.types[kind]));
            SLV_MPI(MPI_Type_commit(&m.types[kind]));
        }
        m.totals = next;
        for (; m.round < m.rounds && !rt->failure.agreed && send_runs(&m); m.round++)
            make_round(&m);
        for (int kind = 0; kind < KINDS; kind++) {
            SLV_MPI(MPI_Type_free(&m.types[kind]));
            free(m.owner.data[kind]);
            free(m.aggregator.data[kind]);
        }
    }
    free(lists);
    free(m.slab);
}
