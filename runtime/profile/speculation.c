#include "runtime/profile/speculation.h"

#include "runtime/runtime.h"

#include <inttypes.h>
#include <string.h>

/* A prime, so that the samples do not fall in step with the rows of a grid. */
#define ATTEMPTS_PER_SAMPLE 127

/* In a longer attempt, the worker lost its processor. */
#define LONGEST_SAMPLE_SECONDS 100e-6

slv_speculation_book *slv_speculation_book_for(slv_ledger *ledger, const char *task)
{
    const int workers = ledger->gpu_timeline;
    slv_account *account = slv_account_for(ledger, SLV_DOING_TASKS, task);
    if (!account || (!ledger->meters && !(ledger->meters = slv_meters_new(ledger->rt))))
        return NULL;
    if (!account->speculation)
        account->speculation =
            slv_adopt_aligned(ledger->rt, sizeof(slv_speculation_book) +
                                              (size_t)workers * sizeof(slv_speculation_record));
    for (int worker = 0; account->speculation && worker < workers; worker++)
        account->speculation->records[worker].meter = &ledger->meters[worker];
    return account->speculation;
}

/* Two readings in a row show what a reading itself costs. One before them warms its path. */
slv_sample slv_begin_attempt(slv_speculation_record *record)
{
    slv_sample sample = {0};
    if ((record->attempts[SLV_COMMITTED] + record->attempts[SLV_ABORTED]) % ATTEMPTS_PER_SAMPLE)
        return sample;
    sample.taken = true;
    slv_meter_read(record->meter);
    sample.readings[0] = slv_meter_read(record->meter);
    sample.readings[1] = slv_meter_read(record->meter);
    return sample;
}

void slv_end_attempt(slv_speculation_record *record, const slv_sample *sample, slv_outcome outcome)
{
    record->attempts[outcome]++;
    if (!sample->taken)
        return;
    slv_cost cost = slv_meter_read(record->meter);
    if (cost.seconds - sample->readings[0].seconds > LONGEST_SAMPLE_SECONDS)
        return;
    slv_cost_add(&cost, -2, sample->readings[1]);
    slv_cost_add(&cost, 1, sample->readings[0]);
    slv_cost_add(&record->sampled[outcome], 1, cost);
    record->samples[outcome]++;
}

static bool is_at(const slv_place_count *place, const char *variable, const int point[3])
{
    return place->variable == variable && memcmp(place->point, point, sizeof place->point) == 0;
}

/* A new place takes over the entry with the fewest conflicts, and its count. So a place with more
 * than its share of them, 1 in SLV_PLACES_WATCHED, is never dropped. */
void slv_count_conflict(slv_speculation_record *record, const char *variable, const int point[3])
{
    record->conflicts++;
    slv_place_count *least = record->places;
    for (slv_place_count *each = record->places; each < record->places + SLV_PLACES_WATCHED;
         each++) {
        if (is_at(each, variable, point)) {
            each->conflicts++;
            return;
        }
        least = each->conflicts < least->conflicts ? each : least;
    }
    *least = (slv_place_count){
        variable, {point[0], point[1], point[2]}, least->conflicts + 1, least->conflicts};
}

static int64_t conflicts_at(const slv_speculation_book *book, int workers,
                            const slv_place_count *place)
{
    int64_t conflicts = 0;
    for (int worker = 0; worker < workers; worker++) {
        const slv_place_count *places = book->records[worker].places;
        for (int n = 0; n < SLV_PLACES_WATCHED; n++)
            if (is_at(&places[n], place->variable, place->point))
                conflicts += places[n].conflicts - places[n].inherited;
    }
    return conflicts;
}

/* This rank's most contended place, other than those that are listed already. */
static slv_hot_spot next_hot_spot(const slv_speculation_book *book, int workers, int listed)
{
    slv_hot_spot best = {0};
    for (int n = 0; n < workers * SLV_PLACES_WATCHED; n++) {
        const slv_place_count *place =
            &book->records[n / SLV_PLACES_WATCHED].places[n % SLV_PLACES_WATCHED];
        if (!place->variable)
            continue;
        slv_hot_spot spot = {.conflicts = conflicts_at(book, workers, place)};
        snprintf(spot.variable, sizeof spot.variable, "%s", place->variable);
        memcpy(spot.point, place->point, sizeof spot.point);
        bool is_new = true;
        for (const slv_hot_spot *other = book->result.hot_spots;
             other < book->result.hot_spots + listed; other++)
            is_new = is_new && (strcmp(other->variable, spot.variable) != 0 ||
                                memcmp(other->point, spot.point, sizeof spot.point) != 0);
        best = is_new && spot.conflicts > best.conflicts ? spot : best;
    }
    return best;
}

static void find_hot_spots(const slv_ledger *ledger, slv_speculation_book *book)
{
    for (int n = 0; n < SLV_HOT_SPOTS; n++) {
        slv_hot_spot *spot = &book->result.hot_spots[n];
        *spot = next_hot_spot(book, ledger->gpu_timeline, n);
        struct {
            double conflicts;
            int rank;
        } most = {(double)spot->conflicts, ledger->rt->rank};
        SLV_MPI(
            MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_DOUBLE_INT, MPI_MAXLOC, ledger->rt->comm));
        SLV_MPI(MPI_Bcast(spot, sizeof *spot, MPI_BYTE, most.rank, ledger->rt->comm));
    }
}

/* Nothing but doubles, so that one reduction sums them all. */
typedef struct sums {
    slv_cost total;
    slv_cost sampled[SLV_OUTCOMES];
    double samples[SLV_OUTCOMES];
    double attempts[SLV_OUTCOMES];
    double passes[SLV_STRATEGIES];
    double updates;
    double conflicts;
    double fallbacks;
    double workers;
} sums;

static sums sum_records(const slv_ledger *ledger, const slv_speculation_book *book)
{
    sums all = {.workers = ledger->gpu_timeline};
    for (const slv_speculation_record *record = book->records;
         record < book->records + ledger->gpu_timeline; record++) {
        slv_cost_add(&all.total, 1, record->total);
        for (int n = 0; n < SLV_OUTCOMES; n++) {
            slv_cost_add(&all.sampled[n], 1, record->sampled[n]);
            all.samples[n] += (double)record->samples[n];
            all.attempts[n] += (double)record->attempts[n];
        }
        for (int n = 0; n < SLV_STRATEGIES; n++)
            all.passes[n] += (double)record->passes[n];
        all.updates += (double)record->updates;
        all.conflicts += (double)record->conflicts;
        all.fallbacks += (double)record->fallbacks;
    }
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &all, sizeof all / sizeof(double), MPI_DOUBLE, MPI_SUM,
                          ledger->rt->comm));
    return all;
}

/* Estimates what all attempts with one outcome cost, and takes that out of `rest`. If none of them
 * was measured, those with the other outcome stand in. */
static slv_cost take_estimate(const sums *all, slv_outcome outcome, slv_cost *rest)
{
    const int like = all->samples[outcome] > 0 ? (int)outcome : !outcome;
    slv_cost cost = {0};
    slv_cost_add(&cost, all->attempts[outcome] / fmax(all->samples[like], 1), all->sampled[like]);
    cost = (slv_cost){fmax(0, fmin(cost.seconds / all->workers, rest->seconds)),
                      fmax(0, fmin(cost.cycles, rest->cycles)),
                      fmax(0, fmin(cost.cache_misses, rest->cache_misses))};
    slv_cost_add(rest, -1, cost);
    return cost;
}

static const char *why_not_counted(const slv_ledger *ledger, const sums *all)
{
    int error = 0;
    for (int worker = 0; worker < ledger->gpu_timeline; worker++)
        error = error ? error : ledger->meters[worker].error;
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_INT, MPI_MAX, ledger->rt->comm));
    return all->total.seconds == 0 ? "the task did not run on the CPU"
           : error                 ? slv_meter_excuse(error)
                                   : "";
}

const slv_speculation *slv_speculation_of(const slv_ledger *ledger, slv_speculation_book *book,
                                          double seconds)
{
    const sums all = sum_records(ledger, book);
    slv_strategy usual = SLV_BY_ATOMICS; /* the GPU's */
    for (slv_strategy each = 0; each < SLV_STRATEGIES; each++)
        usual = all.passes[each] > all.passes[usual] ? each : usual;
    slv_speculation *result = &book->result;
    *result = (slv_speculation){
        .strategy = slv_strategy_name(usual),
        .updates = (int64_t)all.updates,
        .conflicts = (int64_t)all.conflicts,
        .commits = (int64_t)all.attempts[SLV_COMMITTED],
        .aborts = (int64_t)all.attempts[SLV_ABORTED],
        .fallbacks = (int64_t)all.fallbacks,
        .none = {seconds, all.total.cycles, all.total.cache_misses},
        .why_not_counted = why_not_counted(ledger, &all),
    };
    result->unsuccessful = take_estimate(&all, SLV_ABORTED, &result->none);
    result->successful = take_estimate(&all, SLV_COMMITTED, &result->none);
    slv_cost *costs[] = {&result->successful, &result->unsuccessful, &result->none};
    for (int n = 0; n < 3 && result->why_not_counted[0]; n++)
        costs[n]->cycles = costs[n]->cache_misses = NAN;
    find_hot_spots(ledger, book);
    return result;
}

static void print_cost(const char *title, slv_cost cost, double all_seconds)
{
    printf("  %-26s %10.3f %5.1f%%", title, 1e3 * cost.seconds,
           all_seconds > 0 ? 100 * cost.seconds / all_seconds : 0);
    if (!isnan(cost.cycles))
        printf(" %16.0f %14.0f", cost.cycles, cost.cache_misses);
    putchar('\n');
}

static void print_task(const slv_task_profile *task)
{
    const slv_speculation *it = task->speculation;
    printf("\nScatters of \"%s\", by %s", task->name, it->strategy);
    if (it->updates == 0) {
        printf(": no updates on the CPU\n");
        return;
    }
    printf(": %" PRId64 " updates, %" PRId64 " conflicts\n", it->updates, it->conflicts);
    printf("  %-26s %10s %6s", "", "ms", "share");
    if (!it->why_not_counted[0])
        printf(" %16s %14s", "cycles", "cache misses");
    putchar('\n');
    print_cost("successful speculation", it->successful, task->seconds.mean);
    print_cost("unsuccessful speculation", it->unsuccessful, task->seconds.mean);
    print_cost("no speculation", it->none, task->seconds.mean);
    printf("  %" PRId64 " commits, %" PRId64 " aborts, %" PRId64 " fallbacks\n", it->commits,
           it->aborts, it->fallbacks);
    for (const slv_hot_spot *spot = it->hot_spots;
         spot < it->hot_spots + SLV_HOT_SPOTS && spot->conflicts > 0; spot++)
        printf("  %s \"%s\" at (%d, %d, %d), %" PRId64 " times\n",
               spot == it->hot_spots ? "Most contended:" : "               ", spot->variable,
               spot->point[0], spot->point[1], spot->point[2], spot->conflicts);
    if (it->why_not_counted[0])
        printf("  No cycles or cache misses: %s.\n", it->why_not_counted);
}

void slv_print_speculation(const slv_profile *profile)
{
    for (int n = 0; n < profile->task_count; n++)
        if (profile->tasks[n].speculation)
            print_task(&profile->tasks[n]);
}
