/* The public face of the collectives that a program starts itself. */
#include "runtime/base/agree.h"
#include "runtime/collectives/request_list.h"
#include "runtime/profile/ledger.h"
#include "runtime/runtime.h"

#define WHO "slv_collective_create"

static void check_buffers(slv_runtime *rt, const slv_collective_desc *desc)
{
    const char *name = slv_collective_name(desc->kind);
    const slv_block_counts blocks = slv_blocks_of(desc, rt->rank, rt->ranks);
    if ((blocks.sent && !desc->send) || (blocks.received && !desc->receive))
        slv_fail(rt, SLV_BAD_INPUT, WHO ": the %s needs a %s buffer on rank %d", name,
                 blocks.sent && !desc->send ? "send" : "receive", rt->rank);
    const uintptr_t send = (uintptr_t)desc->send;
    const uintptr_t receive = (uintptr_t)desc->receive;
    const bool overlap = blocks.sent && blocks.received &&
                         send < receive + (size_t)blocks.received * desc->bytes &&
                         receive < send + (size_t)blocks.sent * desc->bytes;
    const bool may_share =
        desc->kind == SLV_COLLECTIVE_BROADCAST || desc->kind == SLV_COLLECTIVE_ALL_REDUCE;
    if (overlap && !(may_share && send == receive))
        slv_fail(rt, SLV_BAD_INPUT, WHO ": the buffers of the %s overlap on rank %d", name,
                 rt->rank);
}

static void check_desc(slv_runtime *rt, const slv_collective_desc *desc)
{
    if (!slv_given(rt, desc, WHO, "descriptor") || slv_check_pattern(rt, WHO, desc))
        return;
    const char *name = slv_collective_name(desc->kind);
    const bool barrier = desc->kind == SLV_COLLECTIVE_BARRIER;
    const bool reduces = desc->kind == SLV_COLLECTIVE_ALL_REDUCE;
    if (barrier && desc->bytes)
        slv_fail(rt, SLV_BAD_INPUT, WHO ": a barrier carries no bytes; is the kind missing?");
    else if (!barrier && (desc->bytes == 0 || desc->bytes > SLV_MAX_BLOCK_BYTES))
        slv_fail(rt, SLV_BAD_INPUT, WHO ": a block of the %s has %zu bytes; it takes 1 to %s", name,
                 desc->bytes, slv_bytes_text((double)SLV_MAX_BLOCK_BYTES).text);
    else if (desc->type > SLV_INT || (reduces && desc->bytes % slv_type_size(desc->type)))
        slv_fail(rt, SLV_BAD_INPUT, WHO ": %zu bytes are no whole number of elements of type %d",
                 desc->bytes, (int)desc->type);
    else if (desc->threads < 0 || desc->threads > SLV_MAX_THREADS)
        slv_fail(rt, SLV_BAD_INPUT, WHO ": %d threads; it takes up to %d", desc->threads,
                 SLV_MAX_THREADS);
    else if (desc->threads && !barrier && (!reduces || desc->on_gpu))
        slv_fail(rt, SLV_BAD_INPUT,
                 WHO ": threads take part only in a barrier, or an all-reduce on the host");
    else if (desc->on_gpu && !rt->device)
        slv_fail(rt, SLV_BAD_INPUT, WHO ": the %s is on_gpu, but no GPU is in use", name);
    else
        check_buffers(rt, desc);
}

slv_collective *slv_collective_create(slv_runtime *rt, const slv_collective_desc *desc)
{
    if (!slv_failure(rt))
        check_desc(rt, desc);
    if (!desc) {
        slv_agree(rt);
        return NULL;
    }
    const int64_t facts[] = {desc->kind, desc->root,    desc->reduction,
                             desc->type, desc->threads, (int64_t)desc->bytes};
    if (slv_begin_call(rt, (slv_public_call){WHO, NULL, facts, .size = sizeof facts}))
        return NULL;
    slv_listed_request *whole = slv_add_request(rt, desc);
    return whole ? whole->members : NULL;
}

slv_collective *slv_collective_member(slv_collective *collective, int thread)
{
    if (!collective)
        return NULL;
    const slv_listed_request *whole = collective->whole;
    if (thread >= 0 && thread < whole->member_count)
        return &whole->members[thread];
    slv_fail(whole->requests->rt, SLV_BAD_INPUT,
             "slv_collective_member: there is no thread %d among the %d of the %s", thread,
             whole->member_count, slv_collective_name(whole->request.desc.kind));
    return NULL;
}

static bool on_main_thread(const slv_collective *member)
{
    const slv_listed_request *whole = member->whole;
    if (pthread_equal(pthread_self(), whole->requests->main_thread))
        return true;
    if (!whole->request.desc.threads)
        slv_fail(whole->requests->rt, SLV_BAD_INPUT,
                 "the %s was created without threads, so only the thread that called slv_start "
                 "may use it",
                 slv_collective_name(whole->request.desc.kind));
    return false;
}

slv_status slv_collective_start(slv_collective *collective)
{
    if (!collective)
        return SLV_BAD_INPUT;
    slv_listed_request *whole = collective->whole;
    slv_runtime *rt = whole->requests->rt;
    const bool is_main = on_main_thread(collective);
    if (collective->active)
        slv_fail(rt, SLV_BAD_INPUT,
                 "the %s was started again on rank %d without a wait for its end",
                 slv_collective_name(whole->request.desc.kind), rt->rank);
    if (!slv_failure(rt))
        slv_member_start(collective);
    if (is_main && (whole->request.desc.threads || slv_failure(rt)))
        slv_request_list_advance(whole->requests, SLV_NOT_WAITING);
    return slv_failure(rt);
}

static bool is_over(slv_collective *member, bool is_main)
{
    slv_request_list *requests = member->whole->requests;
    if (is_main)
        slv_request_list_advance(requests, requests->awaited == member ? SLV_WAITING_FOR_COLLECTIVE
                                                                       : SLV_NOT_WAITING);
    if (is_main && requests->attend_to_plan && requests->attend_to_plan(requests->plan))
        requests->deadlock.was_busy = true;
    if (is_main && member->whole->request.event)
        slv_device_status(requests->rt);
    slv_notice_heed(&requests->notice);
    if (slv_failure(requests->rt) || slv_member_done(member))
        return true;
    if (is_main)
        slv_refuse_lone_round(member);
    return false;
}

bool slv_collective_test(slv_collective *collective)
{
    return !collective || is_over(collective, on_main_thread(collective));
}

static void wait_until_over(slv_collective *member, bool is_main)
{
    for (unsigned turns = 0; !is_over(member, is_main);)
        slv_workers_pause(member->whole->requests->rt->workers, &turns);
}

/* A wait in a task may lead to another, in a GPU's patch function. */
static void wait_on_main_thread(slv_collective *member)
{
    slv_request_list *requests = member->whole->requests;
    slv_runtime *rt = requests->rt;
    const slv_account *before = slv_busy_outside_plans(rt->ledger, SLV_IN_AGREEMENT);
    const slv_collective *outer = requests->awaited;
    requests->awaited = member;
    requests->deadlock.was_busy = true;
    wait_until_over(member, true);
    requests->awaited = outer;
    if (slv_failure(rt)) /* other GPUs may be waiting for this one */
        slv_request_list_advance(requests, SLV_NOT_WAITING);
    slv_back_to(rt->ledger, before);
}

slv_status slv_collective_wait(slv_collective *collective)
{
    if (!collective)
        return SLV_BAD_INPUT;
    if (on_main_thread(collective)) {
        wait_on_main_thread(collective);
    } else {
        atomic_store_explicit(&collective->holds_worker, slv_on_worker_thread(),
                              memory_order_relaxed);
        wait_until_over(collective, false);
        atomic_store_explicit(&collective->holds_worker, false, memory_order_relaxed);
    }
    return slv_failure(collective->whole->requests->rt);
}

void slv_collective_free(slv_collective *collective)
{
    if (collective)
        slv_remove_request(collective->whole);
}
