#include "scheduler/execute/executor.h"

#include "runtime/collectives/request_list.h"
#include "runtime/comm/links.h"
#include "scheduler/execute/messages.h"
#include "scheduler/execute/offload.h"
#include "scheduler/execute/reduce.h"
#include "scheduler/execute/timing.h"

#include <limits.h>

/* Chores are polled in program order, and the first one always can finish. */
enum {
    MOST_POLLED = 64
};

static void make_ready(slv_plan *plan, slv_ticket ticket)
{
    const uint64_t bit = UINT64_C(1) << ticket.place % 64;
    if (ticket.home == SLV_MAIN_THREAD)
        atomic_fetch_or(&plan->ready_chores[ticket.place / 64], bit);
    else
        slv_workers_offer(plan->rt->workers, ticket.home, ticket.place / 64, bit);
}

/* The plan may be gone once the last successor is released, so nothing is read after that. */
static void release_successors(slv_plan *plan, const slv_node *node)
{
    const slv_nodes successors = node->successors;
    for (int n = 0; n < successors.count; n++) {
        slv_node *next = successors.items[n];
        const int dependencies = next->dependencies;
        if (dependencies > 1) {
            if (atomic_fetch_sub_explicit(&next->pending, 1, memory_order_acq_rel) > 1)
                continue;
            atomic_store_explicit(&next->pending, dependencies, memory_order_relaxed);
        }
        make_ready(plan, next->ticket);
    }
}

static void run_job(void *context, slv_ticket ticket, int worker, bool waited)
{
    slv_plan *plan = context;
    slv_ledger *ledger = plan->rt->ledger;
    slv_node *node = plan->worklists[ticket.home].nodes.items[ticket.place];
    if (ledger)
        slv_time_start(ledger, node, worker, waited);
    const double start = plan->rt->times_tiles ? slv_seconds() : 0;
    if (!slv_failure(plan->rt)) {
        slv_resolve(node->relocations);
        node->kind->run(node, (slv_job){plan, .worker = worker});
    }
    if (plan->rt->times_tiles)
        node->seconds += (slv_seconds() - start) / plan->rt->placement.threads;
    if (ledger)
        slv_time_job_end(ledger, node, worker);
    release_successors(plan, node);
}

static void start_chore(slv_plan *plan, slv_node *node)
{
    slv_ledger *ledger = plan->rt->ledger;
    if (ledger)
        slv_time_start(ledger, node, 0, false);
    if (node->kind->start)
        node->kind->start(node, plan);
    if (ledger)
        slv_time_chore_started(ledger, node);
}

/* `awaited` is the first exchange with a receive under way. Those of later ones can wait. */
static bool poll_chore(slv_plan *plan, slv_node *node, int *awaited)
{
    const slv_message_node *message = SLV_NODE_AS(slv_message_node, node);
    const bool receives = message && message->direction == SLV_RECEIVE;
    if (receives && message->tag > *awaited)
        return false;
    if (node->kind->test(node, plan))
        return true;
    *awaited = receives ? message->tag : *awaited;
    return false;
}

typedef enum outcome {
    NOTHING_NEW,
    SOME_DONE,
    ALL_DONE
} outcome;

static outcome attend_to_chores(slv_plan *plan)
{
    outcome result = NOTHING_NEW;
    int polled = 0;
    int awaited = INT_MAX;
    for (int word = 0; 64 * word < plan->chores.nodes.count; word++) {
        slv_node **nodes = plan->chores.nodes.items + 64 * (ptrdiff_t)word;
        uint64_t *started = &plan->started_chores[word];
        if (atomic_load_explicit(&plan->ready_chores[word], memory_order_relaxed)) {
            uint64_t ready = atomic_exchange(&plan->ready_chores[word], 0);
            for (*started |= ready; ready; ready &= ready - 1)
                start_chore(plan, nodes[__builtin_ctzll(ready)]);
        }
        for (uint64_t left = *started; left && polled < MOST_POLLED; left &= left - 1, polled++) {
            slv_node *node = nodes[__builtin_ctzll(left)];
            if (!poll_chore(plan, node, &awaited))
                continue;
            *started ^= left & -left;
            if (plan->rt->ledger)
                slv_time_chore_end(plan->rt->ledger, node);
            if (node == plan->closing)
                return ALL_DONE;
            release_successors(plan, node);
            result = SOME_DONE;
        }
    }
    return result;
}

static void release_roots(slv_plan *plan)
{
    slv_runtime *rt = plan->rt;
    for (int word = 0; 64 * word < plan->chores.nodes.count; word++)
        atomic_store_explicit(&plan->ready_chores[word], plan->chores.roots[word],
                              memory_order_relaxed);
    /* The main thread's own go last, so that nobody steals them for want of work. */
    for (int worker = rt->placement.threads - 1; worker >= 0; worker--) {
        const slv_worklist *worklist = &plan->worklists[worker];
        for (int word = 0; 64 * word < worklist->nodes.count; word++)
            if (worklist->roots[word])
                slv_workers_offer(rt->workers, worker, word, worklist->roots[word]);
    }
}

static void bring(slv_runtime *rt, slv_array *array, slv_space space)
{
    if (rt->ledger)
        slv_charge(rt->ledger, 0, rt->ledger->scheduling, NULL);
    slv_array_bring(rt, array, space);
    if (rt->ledger)
        slv_charge(rt->ledger, 0, rt->ledger->transferring, NULL);
}

void slv_enter_plan(const slv_plan *plan)
{
    SLV_FOR_EACH (residence, plan->residences)
        for (slv_space space = 0; space < SLV_SPACES; space++)
            if (residence->before & ~residence->array->valid & slv_space_bit(space))
                bring(plan->rt, residence->array, space);
}

void slv_leave_plan(const slv_plan *plan)
{
    SLV_FOR_EACH (residence, plan->residences)
        if (residence->after)
            residence->array->valid = residence->after;
}

/* The receives of later exchanges are under way too, but it is the first chore that holds us up. */
static const slv_node *first_started(const slv_plan *plan)
{
    for (int word = 0; 64 * word < plan->chores.nodes.count; word++)
        if (plan->started_chores[word])
            return plan->chores.nodes
                .items[64 * word + __builtin_ctzll(plan->started_chores[word])];
    return NULL;
}

static double bytes_awaited(const void *context)
{
    const slv_plan *plan = context;
    double bytes = 0;
    for (int n = 0; n < plan->chores.nodes.count; n++) {
        if (!(plan->started_chores[n / 64] >> n % 64 & 1))
            continue;
        const slv_node *node = plan->chores.nodes.items[n];
        const slv_message_node *message = SLV_NODE_AS(slv_message_node, node);
        const slv_collective_node *collective = SLV_NODE_AS(slv_collective_node, node);
        if (message)
            bytes += (double)message->bytes;
        else if (collective)
            bytes += (double)collective->call->request.desc.bytes * plan->rt->ranks;
        else if (node->kind != &slv_reduce_node_kind)
            return HUGE_VAL;
    }
    return bytes;
}

/* A chore may call a GPU's patch function, which may come back here. */
static bool attend_from_task(void *context)
{
    slv_plan *plan = context;
    slv_request_list *requests = plan->rt->requests;
    requests->attend_to_plan = NULL;
    const outcome chores = attend_to_chores(plan);
    requests->attend_to_plan = attend_from_task;
    return chores != NOTHING_NEW;
}

static bool help_workers(slv_plan *plan, unsigned turns)
{
    slv_runtime *rt = plan->rt;
    if (!rt->requests)
        return slv_workers_help(rt->workers, turns);
    rt->requests->attend_to_plan = attend_from_task;
    const bool helped = slv_workers_help(rt->workers, turns);
    rt->requests->attend_to_plan = NULL;
    return helped;
}

static void run_nodes(slv_plan *plan)
{
    slv_workers *workers = plan->rt->workers;
    slv_ledger *ledger = plan->rt->ledger;
    slv_workers_assign(workers, run_job, plan, plan->longest_worklist, plan->has_twins);
    slv_request_list *requests = plan->rt->requests;
    if (requests) {
        requests->plan = plan;
        requests->bytes_awaited = bytes_awaited;
    }
    release_roots(plan);
    unsigned turns = 0;
    for (outcome chores; (chores = attend_to_chores(plan)) != ALL_DONE;) {
        if (requests)
            slv_request_list_advance(requests, turns > 0 && chores == NOTHING_NEW
                                                   ? SLV_WAITING_IN_PLAN
                                                   : SLV_NOT_WAITING);
        if (plan->rt->links)
            slv_links_attend(plan->rt);
        if (chores == SOME_DONE || help_workers(plan, turns)) {
            turns = 0;
            continue;
        }
        slv_workers_pause(workers, &turns);
        if (ledger)
            slv_time_waiting(ledger, first_started(plan));
    }
    if (requests)
        requests->plan = NULL;
}

static void charge_plan(slv_ledger *ledger, const slv_plan *plan)
{
    double on_device = 0;
    SLV_FOR_EACH (segment, plan->segments)
        on_device += slv_charge_segment(ledger, *segment);
    if (ledger)
        ledger->critical_path += fmax(on_device, plan->closing->path_seconds);
}

bool slv_execute(slv_program *program, slv_plan *plan)
{
    slv_ledger *ledger = plan->rt->ledger;
    if (ledger)
        ledger->executions++;
    slv_enter_plan(plan);
    const double start = plan->may_stream ? slv_seconds() : 0;
    slv_resolve(plan->relocations);
    run_nodes(plan);
    if (plan->may_stream)
        slv_streaming_review(&plan->streaming, slv_seconds() - start);
    slv_leave_plan(plan);
    if (slv_times_device(plan->rt) && !slv_failure(plan->rt))
        charge_plan(ledger, plan);

    const slv_reduce_node *reduce = SLV_NODE_AS(slv_reduce_node, plan->closing);
    if (reduce)
        return slv_heed_statuses(program, slv_statuses_of(reduce));
    slv_defer_statuses(program, plan->closing->label->account);
    return true;
}
