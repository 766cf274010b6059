#include "scheduler/execute/injection.h"

#include "runtime/runtime.h"
#include "scheduler/execute/sampler.h"

#include <string.h>

static int64_t weight_of(const slv_program *program, const slv_guarded *target)
{
    const char *only = program->rt->options.faults.task;
    return !only || strcmp(only, target->guard.task) == 0 ? target->points : 0;
}

static void count_points(slv_program *program)
{
    slv_aim *aim = &program->aim;
    int64_t mine = 0;
    SLV_FOR_EACH (target, program->targets) {
        if ((*target)->of_particles)
            (*target)->points = slv_spots_in((*target)->of_particles->pieces);
        mine += weight_of(program, *target);
    }
    SLV_MPI(MPI_Scan(&mine, &aim->points_before, 1, MPI_INT64_T, MPI_SUM, program->rt->comm));
    SLV_MPI(MPI_Allreduce(&mine, &aim->points, 1, MPI_INT64_T, MPI_SUM, program->rt->comm));
    aim->points_before -= mine;
}

void slv_prepare_injection(slv_program *program)
{
    slv_runtime *rt = program->rt;
    if (rt->faults.aimed >= rt->options.faults.count)
        return;
    slv_aim *aim = &program->aim;
    const slv_clock *clock = slv_clock_of(program, program->loop);
    *aim = (slv_aim){.first_fault = rt->faults.aimed, .first_pass = clock->passes};
    if (clock->time_entry != SLV_NO_ENTRY)
        aim->first_time = slv_entries(program)[clock->time_entry];
    count_points(program);
}

static bool has_inner_loop(const slv_loop *loop)
{
    SLV_FOR_EACH (section, loop->sections)
        if (section->loop && (!section->loop->substeps || has_inner_loop(section->loop)))
            return true;
    return false;
}

/* How much of the run will be over after the coming step. Where that is not known, a fault is due
 * in each step, and more as the run converges. A step with a loop in it may be the only one. */
static double progress(slv_program *program, int64_t faults)
{
    slv_aim *aim = &program->aim;
    const slv_clock *clock = slv_clock_of(program, program->loop);
    const double *entries = slv_entries(program);
    const double steps = (double)(clock->passes + 1 - aim->first_pass);
    double part = 0;
    if (clock->max_passes > 0)
        part = steps / (double)(clock->max_passes - aim->first_pass);
    if (clock->end_time != 0)
        part = fmax(part, (entries[clock->time_entry] + slv_clock_next_dt(clock, entries) -
                           aim->first_time) /
                                  (clock->end_time - aim->first_time) +
                              1e-9);
    if (clock->until_entry == SLV_NO_ENTRY)
        return clock->max_passes > 0 || clock->end_time != 0 ? part : steps / (double)faults;
    if (has_inner_loop(program->loop))
        return 1;
    if (steps == 2)
        aim->first_until = entries[clock->until_entry];
    if (steps > 2)
        part = fmax(part, 2 * log(aim->first_until / entries[clock->until_entry]) /
                              log(aim->first_until / clock->below));
    return fmax(part, steps / (double)faults);
}

/* Spreads a node's faults evenly over its points. */
static void spread(slv_guarded *target)
{
    slv_injections *injections = &target->guard.injections;
    injections->window_log2 = 0;
    while (injections->count > 1 &&
           (int64_t)injections->count << (injections->window_log2 + 1) <= target->points)
        injections->window_log2++;
    const int64_t slack = target->points - ((int64_t)injections->count << injections->window_log2);
    injections->first = (int64_t)(slv_scramble(injections->seed) % (uint64_t)(slack + 1));
}

static void add_injection(slv_runtime *rt, slv_guarded *target, uint64_t seed)
{
    slv_injections *injections = &target->guard.injections;
    if (injections->count >= target->points)
        return;
    rt->faults.pending += injections->count++ == 0 ? 1 + (target->second_run != NULL) : 0;
    injections->seed = seed;
    spread(target);
    if (target->second_run)
        target->second_run->guard.injections = *injections;
}

/* Every point of every task, on any rank, is as likely as any other. */
static void aim_fault(slv_program *program, int64_t number)
{
    const uint64_t seed =
        slv_scramble(slv_scramble((uint64_t)program->rt->options.seed) + (uint64_t)number);
    int64_t point = (int64_t)(seed % (uint64_t)program->aim.points) - program->aim.points_before;
    SLV_FOR_EACH (target, program->targets) {
        const int64_t weight = weight_of(program, *target);
        if (point >= 0 && point < weight)
            add_injection(program->rt, *target, slv_scramble(seed));
        point -= weight;
    }
}

bool slv_aim_faults(slv_program *program)
{
    slv_runtime *rt = program->rt;
    const slv_aim *aim = &program->aim;
    if (rt->faults.aimed >= rt->options.faults.count)
        return false;
    if (rt->particles)
        count_points(program);
    if (aim->points == 0)
        return rt->particles != NULL; /* a step may yet bear some */
    const int64_t faults = rt->options.faults.count - aim->first_fault;
    const double due = progress(program, faults) * (double)faults;

    /* Each fault has an equal part of the run, and a random moment in that. */
    for (; rt->faults.aimed < rt->options.faults.count; rt->faults.aimed++) {
        const uint64_t bits =
            slv_scramble((uint64_t)rt->options.seed ^ slv_scramble((uint64_t)rt->faults.aimed));
        const double moment =
            (double)(rt->faults.aimed - aim->first_fault) + 0x1p-24 * (double)(bits >> 40);
        if (moment >= due)
            break;
        aim_fault(program, rt->faults.aimed);
    }
    return true;
}

void slv_fit_faults_to_particles(slv_guarded *guarded)
{
    slv_injections *injections = &guarded->guard.injections;
    if (!guarded->of_particles || injections->count == 0)
        return;
    guarded->points = slv_spots_in(guarded->of_particles->pieces);
    if (guarded->points == 0)
        return;
    injections->count =
        injections->count < guarded->points ? injections->count : (int)guarded->points;
    spread(guarded);
}

/* Those of a node that found no particles wait for its next run. */
void slv_spend_faults(slv_guarded *guarded)
{
    if (guarded->guard.injections.count == 0 || guarded->points == 0)
        return;
    guarded->guard.injections.count = 0;
    __atomic_fetch_sub(&guarded->program->rt->faults.pending, 1, __ATOMIC_RELAXED);
}
