#include "runtime/comm/rounds.h"

#include "runtime/runtime.h"

void slv_add_round(slv_rounds *rounds)
{
    SLV_APPEND(rounds->arena, rounds->list, (slv_round){0});
}

static void add_message(slv_rounds *rounds, slv_direction direction, void *buffer, size_t bytes,
                        int peer)
{
    slv_round *round = &rounds->list.items[rounds->list.count - 1];
    if (!rounds->by_links)
        SLV_APPEND(rounds->arena, round->messages,
                   slv_message_open_on(rounds->rt, rounds->arena, direction, buffer, bytes, peer,
                                       rounds->channel));
    else if (bytes > 0)
        SLV_APPEND(rounds->arena, round->on_links,
                   (slv_device_message){buffer, bytes, peer, direction == SLV_SEND});
}

void slv_add_send(slv_rounds *rounds, const void *buffer, size_t bytes, int peer)
{
    add_message(rounds, SLV_SEND, (void *)buffer, bytes, peer);
}

void slv_add_receive(slv_rounds *rounds, void *buffer, size_t bytes, int peer)
{
    add_message(rounds, SLV_RECEIVE, buffer, bytes, peer);
}

void *slv_take_scratch(slv_rounds *rounds, size_t bytes)
{
    if (!rounds->by_links || bytes == 0)
        return slv_arena_take(rounds->arena, bytes, SLV_ALIGNMENT);
    return rounds->scratch = slv_pool_take(rounds->rt, SLV_GPU, bytes);
}

void slv_enqueue_rounds(const slv_rounds *rounds, int queue)
{
    slv_device *device = rounds->rt->device;
    SLV_FOR_EACH (round, rounds->list) {
        if (round->on_links.count > 0)
            device->calls->exchange(device, queue, round->on_links.items, round->on_links.count);
        SLV_FOR_EACH (each, round->afterwards)
            device->calls->merge(device, queue,
                                 &(slv_block_merge){each->into, each->from, each->bytes,
                                                    rounds->type, rounds->reduction});
    }
}

static void start_round(slv_rounds *rounds, int round)
{
    rounds->round = round;
    rounds->message = 0;
    if (round < rounds->list.count)
        SLV_FOR_EACH (message, rounds->list.items[round].messages)
            slv_message_start(message);
}

void slv_rounds_start(slv_rounds *rounds)
{
    start_round(rounds, 0);
}

bool slv_rounds_done(slv_rounds *rounds)
{
    while (rounds->round < rounds->list.count) {
        const slv_round *round = &rounds->list.items[rounds->round];
        for (; rounds->message < round->messages.count; rounds->message++)
            if (!slv_message_done(&round->messages.items[rounds->message]))
                return false;
        slv_operate(round->afterwards, rounds->merger);
        start_round(rounds, rounds->round + 1);
    }
    return true;
}

void slv_rounds_close(slv_rounds *rounds)
{
    SLV_FOR_EACH (round, rounds->list)
        SLV_FOR_EACH (message, round->messages)
            slv_message_close(message);
    if (rounds->scratch)
        slv_pool_give_back(rounds->rt, rounds->scratch);
}
