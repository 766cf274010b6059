#include "property/levels.h"

#include "support/models.h"

#include <pthread.h>

static void describe_levels(const declared *d, bool *mask)
{
    for (int level = 0; level < d->s->refinement.desc.levels; level++) {
        const slv_level_info info = slv_grid_describe_level(d->grid, level);
        for (int n = 0; n < info.block_count; n++)
            SLV_FOR_BOX (info.blocks[n], i, j, k)
                mask[cell_in_mask(d->s, level, (int[3]){i, j, k})] = true;
    }
}

static bool *entry_of(const declared *d, int entry)
{
    return d->log.masks + (size_t)entry * mask_size(d->s);
}

/* A run starts with several regrids, which only the flagging graph gets to see. */
static void log_levels(const declared *d, double time)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const size_t size = mask_size(d->s);
    const int steps = (int)((time - d->log_start) / STEP_LENGTH);
    pthread_mutex_lock(&lock);
    int entry = steps ? entry_after_step(steps) : 0;
    while (steps == 0 && *entry_of(d, entry))
        entry++;
    describe_levels(d, entry_of(d, entry));
    if (steps == 0 && entry > 0 && memcmp(entry_of(d, entry), entry_of(d, entry - 1), size) == 0)
        memset(entry_of(d, entry), 0, size);
    pthread_mutex_unlock(&lock);
}

/* A spot is flagged on all levels up to its own, so the regrids at a run's start settle before the
 * last of them, whose outcome nothing sees. Now and then it is not flagged, and levels vanish. */
static slv_status flag_spots(const slv_patch *patch)
{
    const declared *d = patch->user;
    const scenario *s = d->s;
    const int *cells = patch->geometry->cells;
    const double time = SLV_VALUE(double, patch->views[1]);
    if (cells[0] == s->cells[0][0])
        log_levels(d, time);
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(int, patch->views[0], i, j, k) = 0;
    for (int n = 0; n < s->refinement.spot_count; n++) {
        const spot_plan *spot = &s->refinement.spots[n];
        int at[3] = {0};
        for (int axis = 0; axis < s->dimensions; axis++)
            at[axis] =
                wrapped((int)floor((spot->start[axis] + spot->speed[axis] * time) * cells[axis]),
                        cells[axis]);
        if (cells[0] < s->cells[spot->depth][0] && choice_of(mix(here.seed, time), n, 8) > 0 &&
            !axes_outside(&patch->box, at[0], at[1], at[2]))
            SLV_ELEMENT(int, patch->views[0], at[0], at[1], at[2]) = 1;
    }
    return SLV_OK;
}

void declare_levels(declared *d)
{
    slv_adapt_desc desc = d->s->refinement.desc;
    desc.regions = &d->s->refinement.region;
    if (d->s->refinement.spot_count > 0) {
        desc.flags = VARIABLE(d->grid, "flags", .type = SLV_INT);
        desc.flagging = slv_graph_create(d->rt, "flagging");
        ADD(desc.flagging, .function = flag_spots, .user = d, .any_box = true, .repeatable = true,
            .uses = {slv_computes(desc.flags), slv_reads_scalar(slv_time(d->rt))});
    }
    slv_grid_adapt(d->grid, &desc);
}

void begin_log(declared *d, const run_plan *run)
{
    d->log.count = entry_after_step(run->steps) + 1;
    d->log.masks = slv_allocate(d->rt, (size_t)d->log.count * mask_size(d->s));
    assert_non_null(d->log.masks);
    d->log_start = slv_scalar_get(slv_time(d->rt));
}

/* A rank without patches flags nothing, and so has gaps in its log. */
void end_log(declared *d)
{
    describe_levels(d, entry_of(d, d->log.count - 1));
    MPI_Allreduce(MPI_IN_PLACE, d->log.masks, d->log.count * (int)mask_size(d->s), MPI_BYTE,
                  MPI_BOR, here.comm);
}
