#include "scheduler/execute/timing.h"

#include "scheduler/execute/calls.h"
#include "scheduler/execute/messages.h"
#include "scheduler/execute/segment.h"
#include "scheduler/execute/sweep.h"

#include <selvedge/detail/swarm.h>

static int peer_of(const slv_node *node)
{
    const slv_message_node *message = SLV_NODE_AS(slv_message_node, node);
    return message ? message->peer : SLV_NO_PEER;
}

static void count_work(const slv_node *node, int timeline)
{
    slv_amounts *amounts = &node->label->account->timelines[timeline];
    amounts->calls += (double)slv_calls_in(node);
    const slv_sweep_node *sweep = SLV_NODE_AS(slv_sweep_node, node);
    const slv_swarm *swarm = sweep ? sweep->sweep.pieces->swarm : NULL;
    const slv_range times = swarm ? slv_range_of(swarm) : (slv_range){0, 1};
    amounts->bytes += node->bytes_used * (double)(times.end - times.first);
}

static void extend_path(slv_node *node, double seconds)
{
    double longest = 0;
    SLV_FOR_EACH (before, node->predecessors)
        longest = fmax(longest, (*before)->path_seconds);
    node->path_seconds = longest + seconds;
}

void slv_time_start(slv_ledger *ledger, const slv_node *node, int worker, bool waited)
{
    slv_charge(ledger, worker, waited ? ledger->idle : ledger->scheduling, NULL);
    slv_announce(ledger, worker, node->label->account, peer_of(node));
}

void slv_time_job_end(slv_ledger *ledger, slv_node *node, int worker)
{
    extend_path(node, slv_charge(ledger, worker, node->label->account, NULL));
    count_work(node, worker);
    slv_announce(ledger, worker, NULL, SLV_NO_PEER);
    slv_beat(ledger, worker);
}

/* A message's arrow leaves the start of its send, and meets the end of its receive. */
static double charge_chore(slv_ledger *ledger, const slv_node *node, slv_direction with_arrow)
{
    const slv_message_node *it = SLV_NODE_AS(slv_message_node, node);
    if (!it || it->direction != with_arrow)
        return slv_charge(ledger, 0, node->label->account, NULL);
    const slv_flow flow = {ledger->executions, it->peer, (short)it->tag, with_arrow == SLV_SEND};
    ledger->messages += flow.sent ? it->message.part_count : 0;
    ledger->message_bytes += flow.sent ? (double)it->bytes : 0;
    return slv_charge(ledger, 0, node->label->account, &flow);
}

void slv_time_chore_started(slv_ledger *ledger, slv_node *node)
{
    extend_path(node, charge_chore(ledger, node, SLV_SEND));
}

void slv_time_chore_end(slv_ledger *ledger, slv_node *node)
{
    charge_chore(ledger, node, SLV_RECEIVE);
    slv_beat(ledger, 0);
}

void slv_time_waiting(slv_ledger *ledger, const slv_node *chore)
{
    const bool on_mpi = chore && chore->kind != &slv_arrival_node_kind;
    slv_charge(ledger, 0, on_mpi ? chore->label->account : ledger->idle, NULL);
    slv_announce(ledger, 0, chore ? chore->label->account : NULL,
                 chore ? peer_of(chore) : SLV_NO_PEER);
}

static double host_time(const slv_ledger *ledger, uint64_t stamp)
{
    return ledger->device_to_host + 1e-9 * (double)(int64_t)(stamp - ledger->device_epoch);
}

static void count_messages(slv_ledger *ledger, const slv_exchange_node *exchange)
{
    for (int n = 0; exchange && n < exchange->count; n++) {
        const slv_device_message *message = &exchange->for_device[n];
        ledger->messages += message->is_sent;
        ledger->message_bytes += message->is_sent ? (double)message->bytes : 0;
    }
}

/* The nodes of a wave run side by side, and share its time as their own times do. One that waits
 * for other ranks gets only the time after the others have ended. */
static double charge_wave(slv_ledger *ledger, slv_nodes wave, const uint64_t *stamps,
                          uint64_t *previous_end)
{
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
    uint64_t last_work = 0;
    double sum = 0;
    for (int n = 0; n < wave.count; n++) {
        const uint64_t *pair = stamps + 2 * (ptrdiff_t)n;
        if (pair[1] < pair[0])
            return 0; /* the device halted or failed before it got here */
        first = pair[0] < first ? pair[0] : first;
        last = pair[1] > last ? pair[1] : last;
        if (wave.items[n]->kind->uses_links)
            continue;
        last_work = pair[1] > last_work ? pair[1] : last_work;
        sum += (double)(pair[1] - pair[0]);
    }
    first = first > *previous_end ? first : *previous_end;
    const double busy = last > first ? 1e-9 * (double)(last - first) : 0;
    const double work = last_work > first ? 1e-9 * (double)(last_work - first) : 0;
    if (ledger && *previous_end)
        ledger->launching->timelines[ledger->gpu_timeline].seconds +=
            1e-9 * (double)(first - *previous_end);
    *previous_end = last > first ? last : first;

    for (int n = 0; n < wave.count; n++, stamps += 2) {
        const double seconds = wave.items[n]->kind->uses_links ? busy - work
                               : sum > 0 ? work * (double)(stamps[1] - stamps[0]) / sum
                                         : 0;
        wave.items[n]->seconds += seconds;
        if (!ledger)
            continue;
        slv_account *account = wave.items[n]->label->account;
        account->timelines[ledger->gpu_timeline].seconds += seconds;
        count_work(wave.items[n], ledger->gpu_timeline);
        count_messages(ledger, SLV_NODE_AS(slv_exchange_node, wave.items[n]));
        slv_add_slice(ledger, ledger->gpu_timeline,
                      (slv_slice){account, host_time(ledger, stamps[0]),
                                  host_time(ledger, stamps[1]),
                                  .track = ledger->gpu_timeline + n % SLV_QUEUES});
    }
    return busy;
}

double slv_time_on_device(slv_ledger *ledger, slv_nodes nodes, const uint64_t *stamps,
                          uint64_t *previous_end)
{
    double busy = 0;
    while (nodes.count > 0) {
        const slv_nodes wave = slv_take_wave(&nodes);
        busy += charge_wave(ledger, wave, stamps, previous_end);
        stamps += 2 * (ptrdiff_t)wave.count;
    }
    return busy;
}
