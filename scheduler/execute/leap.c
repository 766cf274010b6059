#include "scheduler/execute/leap.h"

#include "runtime/free_memory.h"
#include "runtime/runtime.h"
#include "scheduler/execute/executor.h"

/* Other tiles change a sum by far less than this part of it. */
#define ROUNDING 1e-6

/* With no trend to go by, a leap that overshoots wastes at most this part of the passes so far. */
#define BLIND_PART (1.0 / 32)

/* Of the free memory. What a run can do without must not starve what comes after it. */
#define PART_FOR_STAND_INS 0.5

/* The first touch of the stand-ins' memory costs as much as dozens of passes. So it waits until
 * this many passes are expected, or have been made. */
enum {
    EXPECTED_BEFORE_FIRST_LEAP = 100,
    MADE_BEFORE_FIRST_LEAP = 1000
};

static double *table_of(const slv_leap *leap, int pass)
{
    return leap->tables[pass].memory[SLV_HOST].data;
}

/* The passes that are expected not to end the loop, if its reduction goes on falling as it has. */
static double passes_before_convergence(slv_leap *leap, const slv_clock *clock, const double *cells)
{
    const double value = cells[clock->until_cell];
    const double earlier = leap->seen_value;
    const int64_t passes = leap->seen_after > 0 ? clock->passes - leap->seen_after : 0;
    leap->seen_value = value;
    leap->seen_after = clock->passes;
    if (passes <= 0 || !(value > 0 && value < earlier) || clock->below < 0)
        return BLIND_PART * (double)clock->passes;
    return (double)passes * log(value / clock->below) / log(earlier / value);
}

static int passes_wanted(const slv_program *program, const slv_loop *loop)
{
    slv_leap *leap = loop->leap;
    const slv_clock *clock = slv_clock_of(program, loop);
    const int reduction = clock->from_cell - loop->first_reduction;
    if (clock->from_cell != SLV_NO_CELL && reduction >= 0 && reduction < 2 * loop->reduction_count)
        return 1;
    if (clock->until_cell == SLV_NO_CELL)
        return leap->most_passes;
    const double expected = passes_before_convergence(leap, clock, slv_cells(program));
    if (leap->nearly_converged) {
        leap->nearly_converged = false;
        return 1;
    }
    if (program->rt->options.skew.passes)
        return leap->most_passes;
    const double allowed =
        clock->max_passes ? (double)(clock->max_passes - clock->passes) : HUGE_VAL;
    if (leap->made == 0 && fmin(expected, allowed) < EXPECTED_BEFORE_FIRST_LEAP &&
        loop->graph->passes < MADE_BEFORE_FIRST_LEAP)
        return 1;
    return (int)fmax(1, fmin(expected, leap->most_passes));
}

/* Fills each pass's table by running a copy of the clock ahead. Returns how far that got. */
static int foresee(const slv_program *program, const slv_loop *loop, int wanted, int64_t pause_at)
{
    const double *before = slv_cells(program);
    for (int pass = 0; pass < wanted; pass++) {
        double *cells = memcpy(table_of(loop->leap, pass), before, program->cells.bytes);
        slv_clock *clock = (slv_clock *)&cells[loop->clock_cell];
        if (pass == 0) {
            clock->pause_at = pause_at;
            clock->until_cell = SLV_NO_CELL;
            clock->reduction_count = 0;
        } else {
            slv_clock_tick(clock, cells);
        }
        if (clock->halted)
            return pass;
        before = cells;
    }
    return wanted;
}

/* A pass that may end the loop is left to the plain plan, whose sums decide. */
static int passes_that_stand(const slv_leap *leap, const slv_clock *clock)
{
    for (int pass = 0; clock->until_cell != SLV_NO_CELL && pass < leap->passes; pass++)
        if (!(table_of(leap, pass)[clock->until_cell] >
              clock->below + ROUNDING * fabs(clock->below)))
            return pass;
    return leap->passes;
}

static void commit_arrays(const slv_loop *loop)
{
    const slv_leap *leap = loop->leap;
    SLV_FOR_EACH (stand_in, leap->stand_ins)
        if (stand_in->from_pass < leap->passes)
            slv_array_swap(stand_in->kept, stand_in->array);
    if (leap->passes % 2)
        slv_swap_versions(loop);
}

static void deliver(slv_program *program, const slv_loop *loop)
{
    slv_leap *leap = loop->leap;
    slv_clock *clock = slv_clock_of(program, loop);
    double *cells = slv_cells(program);
    for (int pass = 0;; pass++) {
        for (int n = 0; n < loop->reduction_count; n++) {
            const int cell = loop->first_reduction + 2 * n;
            cells[cell] = table_of(leap, pass)[cell];
        }
        clock->pause_at = clock->passes + 1;
        slv_clock_tick(clock, cells);
        leap->made++;
        if (pass + 1 == leap->passes || clock->halted != SLV_HALT_PAUSED)
            return;
        if (!loop->repeat && program->observer.note)
            program->observer.note(program->observer.context, program, clock->passes);
        clock->pause_at = clock->passes + 1;
        clock->halted = SLV_RUNNING;
        slv_clock_begin_pass(clock, cells);
    }
}

double slv_spare_bytes_of(const slv_leap *leap)
{
    double bytes = 0;
    SLV_FOR_EACH (stand_in, leap->stand_ins)
        bytes += (double)stand_in->array->bytes;
    return bytes;
}

/* Gives the stand-ins memory on every rank, or gives up leaping. Collective. */
static bool find_room(slv_runtime *rt, slv_leap *leap)
{
    double on_node = slv_spare_bytes_of(leap);
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &on_node, 1, MPI_DOUBLE, MPI_SUM, rt->node));
    /* Arrays that later tasks write still count as free. */
    int found = on_node <= PART_FOR_STAND_INS * fmin(slv_host_bytes_free(rt), rt->host_bytes_left);
    for (int n = 0; n < leap->stand_ins.count && found; n++) {
        slv_array *array = leap->stand_ins.items[n].array;
        array->memory[SLV_HOST] = slv_memory_try(array->bytes, array->page_offset);
        found = array->memory[SLV_HOST].data != NULL;
    }
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &found, 1, MPI_INT, MPI_LAND, rt->comm));
    for (int n = 0; n < leap->stand_ins.count && !found; n++)
        slv_array_free(rt, leap->stand_ins.items[n].array);
    if (!found && rt->options.skew.passes && !rt->modes.lenient)
        slv_fail(rt, SLV_NO_MEMORY,
                 "--skew-steps: a loop that ends on a reduction needs %s more on this machine to "
                 "leap, which is over half of what is free; leave out the flag",
                 slv_bytes_text(on_node).text);
    leap->fewest_passes = found ? leap->fewest_passes : INT_MAX;
    return leap->has_room = found;
}

bool slv_try_leap(slv_program *program, const slv_loop *loop, int64_t pause_at)
{
    slv_leap *leap = loop->leap;
    if (!leap)
        return true;
    const int wanted = passes_wanted(program, loop);
    leap->passes = wanted < leap->fewest_passes ? 0 : foresee(program, loop, wanted, pause_at);
    if (leap->passes < leap->fewest_passes)
        return true;
    if (!leap->has_room && !find_room(program->rt, leap))
        return slv_agree(program->rt) == SLV_OK;
    if (!slv_execute(program, leap->plan))
        return false;

    const int standing = passes_that_stand(leap, slv_clock_of(program, loop));
    if (standing == 0)
        return true;
    if (standing < leap->passes) {
        leap->nearly_converged = true;
        leap->passes = standing;
        if (!slv_execute(program, leap->plan))
            return false;
    }
    commit_arrays(loop);
    deliver(program, loop);
    return true;
}
