#include "scheduler/execute/temporal_block.h"

#include "runtime/host/free_memory.h"
#include "runtime/runtime.h"
#include "scheduler/execute/executor.h"

/* Other tiles change a sum by far less than this part of it. */
#define ROUNDING 1e-6

/* With no trend to go by, a temporal block that overshoots wastes at most this part of the passes
 * so far. */
#define BLIND_PART (1.0 / 32)

/* Of the free memory. What a run can do without must not starve what comes after it. */
#define PART_FOR_STAND_INS 0.5

/* The first touch of the stand-ins' memory costs as much as dozens of passes. So it waits until
 * this many passes are expected, or have been made. */
enum {
    EXPECTED_BEFORE_FIRST_TEMPORAL_BLOCK = 100,
    MADE_BEFORE_FIRST_TEMPORAL_BLOCK = 1000
};

static double *table_of(const slv_temporal_block *temporal_block, int pass)
{
    return temporal_block->tables[pass].memory[SLV_HOST].data;
}

/* The passes that are expected not to end the loop, if its reduction goes on falling as it has. */
static double passes_before_convergence(slv_temporal_block *temporal_block, const slv_clock *clock,
                                        const double *entries)
{
    const double value = entries[clock->until_entry];
    const double earlier = temporal_block->seen_value;
    const int64_t passes =
        temporal_block->seen_after > 0 ? clock->passes - temporal_block->seen_after : 0;
    temporal_block->seen_value = value;
    temporal_block->seen_after = clock->passes;
    if (passes <= 0 || !(value > 0 && value < earlier) || clock->below < 0)
        return BLIND_PART * (double)clock->passes;
    return (double)passes * log(value / clock->below) / log(earlier / value);
}

static int passes_wanted(const slv_program *program, const slv_loop *loop)
{
    slv_temporal_block *temporal_block = loop->temporal_block;
    const slv_clock *clock = slv_clock_of(program, loop);
    const int reduction = clock->from_entry - loop->first_reduction;
    if (clock->from_entry != SLV_NO_ENTRY && reduction >= 0 &&
        reduction < 2 * loop->reduction_count)
        return 1;
    if (clock->until_entry == SLV_NO_ENTRY)
        return temporal_block->most_passes;
    const double expected = passes_before_convergence(temporal_block, clock, slv_entries(program));
    if (temporal_block->nearly_converged) {
        temporal_block->nearly_converged = false;
        return 1;
    }
    if (program->rt->options.skew.passes || temporal_block->at_once > 1)
        return temporal_block->most_passes;
    const double allowed =
        clock->max_passes ? (double)(clock->max_passes - clock->passes) : HUGE_VAL;
    if (temporal_block->made == 0 &&
        fmin(expected, allowed) < EXPECTED_BEFORE_FIRST_TEMPORAL_BLOCK &&
        loop->graph->passes < MADE_BEFORE_FIRST_TEMPORAL_BLOCK)
        return 1;
    return (int)fmax(1, fmin(expected, temporal_block->most_passes));
}

/* Fills each pass's table by running a copy of the clock ahead. Returns how far that got. */
static int foresee(const slv_program *program, const slv_loop *loop, int wanted, int64_t pause_at)
{
    const double *before = slv_entries(program);
    for (int pass = 0; pass < wanted; pass++) {
        double *entries =
            memcpy(table_of(loop->temporal_block, pass), before, program->entries.bytes);
        slv_clock *clock = (slv_clock *)&entries[loop->clock_entry];
        if (pass == 0) {
            clock->pause_at = pause_at;
            clock->until_entry = SLV_NO_ENTRY;
            clock->reduction_count = 0;
            clock->log.rows = NULL;
        } else {
            slv_clock_tick(clock, entries);
        }
        if (clock->halted)
            return pass;
        before = entries;
    }
    return wanted;
}

/* A pass that may end the loop is left to the plain plan, whose sums decide. */
static int passes_that_stand(const slv_temporal_block *temporal_block, const slv_clock *clock)
{
    for (int pass = 0; clock->until_entry != SLV_NO_ENTRY && pass < temporal_block->passes; pass++)
        if (!(table_of(temporal_block, pass)[clock->until_entry] >
              clock->below + ROUNDING * fabs(clock->below)))
            return pass;
    return temporal_block->passes;
}

static void commit_arrays(const slv_loop *loop)
{
    const slv_temporal_block *temporal_block = loop->temporal_block;
    SLV_FOR_EACH (stand_in, temporal_block->stand_ins)
        if (stand_in->from_pass < temporal_block->passes)
            slv_array_swap(stand_in->kept, stand_in->array);
    if (temporal_block->passes / temporal_block->at_once % 2)
        slv_swap_versions(loop);
}

static void deliver(slv_program *program, const slv_loop *loop)
{
    slv_temporal_block *temporal_block = loop->temporal_block;
    slv_clock *clock = slv_clock_of(program, loop);
    double *entries = slv_entries(program);
    for (int pass = 0;; pass++) {
        for (int n = 0; n < loop->reduction_count; n++) {
            const int entry = loop->first_reduction + 2 * n;
            entries[entry] = table_of(temporal_block, pass)[entry];
        }
        clock->pause_at = clock->passes + 1;
        slv_clock_tick(clock, entries);
        temporal_block->made++;
        if (pass + 1 == temporal_block->passes || clock->halted != SLV_HALT_PAUSED)
            return;
        if (!loop->repeat && program->observer.note && !clock->log.rows)
            program->observer.note(program->observer.context, program, clock->passes);
        clock->pause_at = clock->passes + 1;
        clock->halted = SLV_RUNNING;
        slv_clock_begin_pass(clock, entries);
    }
}

double slv_spare_bytes_of(const slv_temporal_block *temporal_block)
{
    double bytes = 0;
    SLV_FOR_EACH (stand_in, temporal_block->stand_ins)
        bytes += (double)stand_in->array->bytes;
    return bytes;
}

/* Gives the stand-ins memory on every rank, or gives up temporal blocks. Collective. */
static bool find_room(slv_runtime *rt, slv_temporal_block *temporal_block)
{
    double on_machine = slv_spare_bytes_of(temporal_block);
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &on_machine, 1, MPI_DOUBLE, MPI_SUM, rt->machine));
    /* Arrays that later tasks write still count as free. */
    int found =
        on_machine <= PART_FOR_STAND_INS * fmin(slv_host_bytes_free(rt), rt->host_bytes_left);
    for (int n = 0; n < temporal_block->stand_ins.count && found; n++) {
        slv_array *array = temporal_block->stand_ins.items[n].array;
        array->memory[SLV_HOST] = slv_memory_try(array->bytes, array->page_offset);
        found = array->memory[SLV_HOST].data != NULL;
    }
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &found, 1, MPI_INT, MPI_LAND, rt->comm));
    for (int n = 0; n < temporal_block->stand_ins.count && !found; n++)
        slv_array_free(rt, temporal_block->stand_ins.items[n].array);
    if (!found && rt->options.skew.passes && !rt->modes.lenient)
        slv_fail(rt, SLV_NO_MEMORY,
                 "--skew-steps: a loop that ends on a reduction needs %s more on this machine for "
                 "temporal blocks, which is over half of what is free; leave out the flag",
                 slv_bytes_text(on_machine).text);
    temporal_block->fewest_passes = found ? temporal_block->fewest_passes : INT_MAX;
    return temporal_block->has_room = found;
}

bool slv_try_temporal_block(slv_program *program, const slv_loop *loop, int64_t pause_at)
{
    slv_temporal_block *temporal_block = loop->temporal_block;
    if (!temporal_block)
        return true;
    const int wanted = passes_wanted(program, loop);
    temporal_block->passes =
        wanted < temporal_block->fewest_passes ? 0 : foresee(program, loop, wanted, pause_at);
    if (temporal_block->passes < temporal_block->fewest_passes)
        return true;
    if (!temporal_block->has_room && !find_room(program->rt, temporal_block))
        return slv_agree(program->rt) == SLV_OK;
    if (!slv_execute(program, temporal_block->plan))
        return false;

    const int standing = passes_that_stand(temporal_block, slv_clock_of(program, loop));
    if (standing == 0 || (standing < temporal_block->passes && temporal_block->at_once > 1))
        return true;
    if (standing < temporal_block->passes) {
        temporal_block->nearly_converged = true;
        temporal_block->passes = standing;
        if (!slv_execute(program, temporal_block->plan))
            return false;
    }
    commit_arrays(loop);
    deliver(program, loop);
    return true;
}
