#include "runtime/profile/report.h"

#include "runtime/profile/advice.h"
#include "runtime/profile/ledger.h"
#include "runtime/profile/speculation.h"
#include "runtime/runtime.h"

#include <inttypes.h>
#include <selvedge/faults.h>
#include <string.h>

static const struct {
    const char *key;
    const char *title;
} activities[SLV_ACTIVITIES] = {
    {"tasks", "tasks"},         {"scheduling", "scheduling"}, {"halo_copies", "halo copies"},
    {"packing", "packing"},     {"mpi_wait", "MPI wait"},     {"reductions", "reductions"},
    {"transfers", "transfers"}, {"launches", "launches"},     {"idle", "idle"},
    {"regrids", "regrids"},     {"balancing", "balancing"},   {"compiling", "compiling"},
    {"files", "files"},         {"callbacks", "callbacks"},
};

const char *slv_activity_name(slv_activity activity)
{
    return activity < SLV_ACTIVITIES ? activities[activity].key : "";
}

static slv_spread spread_of(const slv_runtime *rt, double mine)
{
    double most[] = {-mine, mine};
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, most, 2, MPI_DOUBLE, MPI_MAX, rt->comm));
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_DOUBLE, MPI_SUM, rt->comm));
    return (slv_spread){-most[0], mine / rt->ranks, most[1]};
}

static double total_of(const slv_runtime *rt, double mine)
{
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_DOUBLE, MPI_SUM, rt->comm));
    return mine;
}

/* Adds a timeline's seconds to `parts`, and returns their sum. */
static double add_timeline(const slv_ledger *ledger, int timeline, double weight, double *parts)
{
    double sum = 0;
    for (const slv_account *account = ledger->accounts; account; account = account->next) {
        parts[account->activity] += weight * account->timelines[timeline].seconds;
        sum += account->timelines[timeline].seconds;
    }
    return sum;
}

static void account_for_cpu(const slv_ledger *ledger, double *parts)
{
    const int workers = ledger->gpu_timeline;
    for (int timeline = 0; timeline < workers; timeline++)
        parts[SLV_DOING_NOTHING] +=
            (ledger->wall - add_timeline(ledger, timeline, 1.0 / workers, parts)) / workers;
}

/* While the GPU has nothing queued it waits for the main thread, and that time is shared out as the
 * main thread's own overheads are. */
static void account_for_gpu(const slv_ledger *ledger, double *parts)
{
    const double unqueued = ledger->wall - add_timeline(ledger, ledger->gpu_timeline, 1, parts);
    double causes[SLV_ACTIVITIES] = {0};
    double all_causes = add_timeline(ledger, 0, 1, causes);
    all_causes -= causes[SLV_DOING_NOTHING];
    causes[SLV_DOING_NOTHING] = causes[SLV_DOING_TASKS];
    causes[SLV_DOING_TASKS] = 0;
    const double explained = fmax(0, fmin(unqueued, all_causes));
    for (int part = 0; part < SLV_ACTIVITIES && explained > 0; part++)
        parts[part] += explained * causes[part] / all_causes;
    parts[SLV_DOING_NOTHING] += unqueued - explained;
}

/* The CPU and the GPU each account for all the time in plans, and count as much as they ran tasks.
 * Returns the wall time. */
static double account_for_rank(const slv_ledger *ledger, double *parts)
{
    double on_cpu[SLV_ACTIVITIES] = {0};
    double on_gpu[SLV_ACTIVITIES] = {0};
    account_for_cpu(ledger, on_cpu);
    account_for_gpu(ledger, on_gpu);
    const double gpu_tasks = on_gpu[SLV_DOING_TASKS];
    const double weight = gpu_tasks > 0 ? gpu_tasks / (gpu_tasks + on_cpu[SLV_DOING_TASKS]) : 0;
    double wall = ledger->wall;
    for (int part = 0; part < SLV_ACTIVITIES; part++) {
        parts[part] =
            weight * on_gpu[part] + (1 - weight) * on_cpu[part] + ledger->errand_seconds[part];
        wall += ledger->errand_seconds[part];
    }
    return wall;
}

static slv_task_profile profile_task(const slv_ledger *ledger, const slv_account *account)
{
    slv_amounts sum = {0};
    for (int timeline = 0; timeline <= ledger->gpu_timeline; timeline++) {
        sum.seconds += account->timelines[timeline].seconds /
                       (timeline == ledger->gpu_timeline ? 1 : ledger->gpu_timeline);
        sum.calls += account->timelines[timeline].calls;
        sum.bytes += account->timelines[timeline].bytes;
    }
    slv_task_profile task = {.name = account->name, .seconds = spread_of(ledger->rt, sum.seconds)};
    task.calls = (int64_t)total_of(ledger->rt, sum.calls);
    const double bytes = total_of(ledger->rt, sum.bytes);
    task.bytes_per_second = task.seconds.max > 0 ? bytes / task.seconds.max : 0;
    if (account->speculation)
        task.speculation = slv_speculation_of(ledger, account->speculation, task.seconds.mean);
    return task;
}

/* Every rank compiles every task, so all have the same accounts for them in the same order. */
static bool profile_tasks(slv_ledger *ledger, slv_profile *profile)
{
    int count = 0;
    for (const slv_account *account = ledger->accounts; account; account = account->next)
        count += account->activity == SLV_DOING_TASKS;
    const slv_spread counts = spread_of(ledger->rt, count);
    if (counts.min != counts.max)
        slv_fail(ledger->rt, SLV_BAD_INPUT, "--profile: tasks are not named alike on every rank");
    if (count > ledger->task_capacity) {
        ledger->tasks = slv_adopt(ledger->rt, (size_t)count * sizeof *ledger->tasks, NULL);
        ledger->task_capacity = ledger->tasks ? count : 0;
    }
    if (slv_agree(ledger->rt))
        return false;
    profile->tasks = ledger->tasks;
    for (const slv_account *account = ledger->accounts; account; account = account->next)
        if (account->activity == SLV_DOING_TASKS && ledger->tasks)
            ledger->tasks[profile->task_count++] = profile_task(ledger, account);
    return true;
}

bool slv_profile_get(slv_runtime *rt, slv_profile *profile)
{
    if (!slv_given(rt, profile, "slv_profile_get", "place for the profile"))
        return false;
    *profile = (slv_profile){.advice = ""};
    if (!rt || !rt->options.profile || slv_agree_on(rt, __func__, NULL) ||
        !profile_tasks(rt->ledger, profile))
        return false;
    slv_ledger *ledger = rt->ledger;
    double parts[SLV_ACTIVITIES];
    const double wall = account_for_rank(ledger, parts);
    profile->largest_loss = SLV_DOING_SCHEDULING;
    for (slv_activity part = 0; part < SLV_ACTIVITIES; part++) {
        profile->parts[part] = spread_of(rt, parts[part]);
        if (part != SLV_DOING_TASKS &&
            profile->parts[part].mean > profile->parts[profile->largest_loss].mean)
            profile->largest_loss = part;
    }
    slv_advise(rt, profile->largest_loss, ledger->advice, sizeof ledger->advice);
    profile->advice = ledger->advice;
    profile->wall = spread_of(rt, wall);
    profile->critical_path = spread_of(rt, ledger->critical_path);
    profile->messages = (int64_t)total_of(rt, ledger->messages);
    profile->message_bytes = (int64_t)total_of(rt, ledger->message_bytes);
    profile->pool_bytes =
        (int64_t)spread_of(rt, (double)(rt->pool.bytes[SLV_HOST] + rt->pool.bytes[SLV_GPU])).max;
    return true;
}

static void print_row(const char *indent, const char *title, slv_spread seconds, double wall)
{
    printf("%s%-*.*s %10.3f %10.3f %10.3f %5.1f%%", indent, 24 - (int)strlen(indent),
           24 - (int)strlen(indent), title, 1e3 * seconds.min, 1e3 * seconds.mean,
           1e3 * seconds.max, 100 * seconds.mean / wall);
}

/* Tasks that follow each other often have the same. */
static void print_remarks(const slv_ledger *ledger)
{
    for (const slv_account *account = ledger->accounts; account;) {
        const slv_account *first = account;
        int count = 0;
        for (; account && first->remark &&
               (account->activity != SLV_DOING_TASKS ||
                (account->remark && strcmp(account->remark, first->remark) == 0));
             account = account->next)
            count += account->activity == SLV_DOING_TASKS;
        if (count == 0)
            account = first->next;
        else if (count == 1)
            printf("\"%s\" %s\n", first->name, first->remark);
        else
            printf("\"%s\", like the next %d, %s\n", first->name, count - 1, first->remark);
    }
}

void slv_print_profile(slv_runtime *rt)
{
    slv_profile profile;
    if (!slv_profile_get(rt, &profile))
        return;
    const slv_faults faults = slv_faults_get(rt);
    if (rt->rank != 0 || profile.wall.mean == 0)
        return;
    const double wall = profile.wall.mean;
    printf("\n%-24s %10s %10s %10s %6s %11s %8s\n", "ms over the ranks", "min", "mean", "max",
           "share", "calls", "GB/s");
    for (slv_activity part = 0; part < SLV_ACTIVITIES; part++) {
        if (part > SLV_DOING_NOTHING && profile.parts[part].max == 0)
            continue;
        print_row("", activities[part].title, profile.parts[part], wall);
        for (int n = 0; part == SLV_DOING_TASKS && n < profile.task_count; n++) {
            const slv_task_profile *task = &profile.tasks[n];
            putchar('\n');
            print_row("  ", task->name, task->seconds, wall);
            printf(" %11" PRId64 " %8.1f", task->calls, 1e-9 * task->bytes_per_second);
        }
        putchar('\n');
    }
    print_row("", "wall time", profile.wall, wall);
    putchar('\n');
    print_row("", "critical path", profile.critical_path, wall);
    printf("\n%" PRId64 " messages of %s in all; buffer pool %s\n", profile.messages,
           slv_bytes_text((double)profile.message_bytes).text,
           slv_bytes_text((double)profile.pool_bytes).text);
    print_remarks(rt->ledger);
    if (faults.injected > 0 || faults.detection_seconds > 0)
        printf("Faults: %" PRId64 " injected, %" PRId64 " detected, %" PRId64 " recovered, %" PRId64
               " tiles recomputed; detection took %.3f ms, recovery %.3f ms\n",
               faults.injected, faults.detected, faults.recovered, faults.recomputed_tiles,
               1e3 * faults.detection_seconds, 1e3 * faults.recovery_seconds);
    printf("Largest loss: %s, %.1f%%. To try: %s.\n", activities[profile.largest_loss].title,
           100 * profile.parts[profile.largest_loss].mean / wall, profile.advice);
    slv_print_speculation(&profile);
    fflush(stdout);
}
