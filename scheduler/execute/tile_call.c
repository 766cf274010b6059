#include "scheduler/execute/tile_call.h"

#include "scheduler/execute/check.h"

#include <selvedge/detail/binned.h>

size_t slv_tile_call_bytes(int args)
{
    return sizeof(slv_tile_call) + (size_t)args * (sizeof(slv_view) + sizeof(slv_tile_term));
}

static void *keep(slv_tile_calls *list, const void *data, size_t bytes)
{
    list->room += bytes;
    return bytes ? memcpy(list->room - bytes, data, bytes) : NULL;
}

static void list_call(slv_tile_calls *list, const slv_tile_call *given)
{
    slv_tile_call *call = *list->end = keep(list, given, sizeof *given);
    list->end = &call->next;
    call->member = list->member;
    call->delay += list->delay;
    if (!call->callee)
        return;
    call->piece.views = keep(list, call->piece.views,
                             (size_t)call->callee->sampler.kernel->arg_count * sizeof(slv_view));
    call->terms.items =
        keep(list, call->terms.items, (size_t)call->terms.count * sizeof(slv_tile_term));
}

static void make_copy(const slv_group_tile *tile, slv_copy copy, const slv_copy_box *box)
{
    copy.boxes = box;
    if (tile->device)
        tile->device->calls->copy(tile->device, tile->queue, &copy, 1, tile->halted);
    else
        slv_copy_on_host(&copy);
}

/* The check does not wrap indices, so it leaves out the ends of rows that do. */
static bool passes_check(const slv_group_tile *tile, const slv_callee *callee, slv_sweep sweep)
{
    slv_piece piece = *sweep.pieces;
    sweep.pieces = &piece;
    if (sweep.period) {
        piece.box.lo[0] = slv_max(piece.box.lo[0], 0);
        piece.box.hi[0] = slv_min(piece.box.hi[0], sweep.period);
    }
    slv_sampler own = callee->sampler;
    own.first_spots = tile->first_spots;
    own.calls_to_check = (slv_countdown){.seed = tile->seed, .started = true};
    return slv_box_empty(piece.box) || slv_check_sweep(&own, &sweep, false);
}

static bool make_sweep(const slv_group_tile *tile, const slv_tile_call *call,
                       const slv_piece *piece)
{
    union {
        double plain;
        slv_binned binned;
    } results[SLV_MAX_USES];
    slv_sweep sweep = call->sweep;
    sweep.pieces = piece;
    SLV_FOR_EACH (term, call->terms)
        piece->views[term->arg].data = tile->device ? (void *)tile->scratch : &results[term->arg];
    if (tile->device) {
        sweep.halted = tile->halted;
        slv_check_on_device((slv_sampler *)&call->callee->sampler, &sweep, tile->queue);
        tile->device->calls->sweep(tile->device, tile->queue, call->callee->sampler.kernel, &sweep);
        return true;
    }
    if (tile->checks && !passes_check(tile, call->callee, sweep))
        return false;
    call->loop(&sweep);
    SLV_FOR_EACH (term, call->terms) {
        if (sweep.binned >> term->arg & 1)
            slv_binned_merge((slv_binned *)term->partial, results[term->arg].binned);
        else if (term->partial)
            *term->partial = slv_merge(term->reduction, *term->partial, results[term->arg].plain);
    }
    return true;
}

bool slv_submit_call(const slv_group_tile *tile, slv_tile_call *call)
{
    if (call->callee)
        call->loop = call->callee->sampler.kernel->cpu;
    if (tile->list)
        list_call(tile->list, call);
    else if (call->callee)
        return make_sweep(tile, call, &call->piece);
    else
        make_copy(tile, call->copy, &call->copied);
    return true;
}

static void skip(slv_box_end *end, int axis, int count)
{
    end->first += count * (axis == 2 ? end->plane : axis == 1 ? end->row : 1);
}

static int planes_back(const slv_group_tile *tile, const void *data, int moved, int shifted)
{
    const uintptr_t offset = (uintptr_t)data - (uintptr_t)tile->scratch;
    return offset < tile->group->first_kept      ? moved
           : offset < tile->group->scratch_bytes ? shifted
                                                 : 0;
}

void slv_follow_scratch(const slv_group_tile *tile, slv_tile_call *call, int moved, int shifted)
{
    const int axis = slv_front_axis(tile->group);
    if (!call->callee) {
        skip(&call->copied.to, axis, -planes_back(tile, call->copy.to, moved, shifted));
        skip(&call->copied.from, axis, -planes_back(tile, call->copy.from, moved, shifted));
        return;
    }
    slv_view *views = call->piece.views;
    for (slv_view *it = views; it < views + call->callee->sampler.kernel->arg_count; it++)
        it->origin -= planes_back(tile, it->data, moved, shifted) *
                      (axis == 2 ? it->strides.plane : it->strides.row);
}

bool slv_make_slice(const slv_group_tile *tile, const slv_tile_call *call, int axis, int first,
                    int end)
{
    if (call->callee) {
        slv_piece piece = call->piece;
        piece.box.lo[axis] = first;
        piece.box.hi[axis] = end;
        return make_sweep(tile, call, &piece);
    }
    slv_copy_box box = call->copied;
    skip(&box.to, axis, first - call->piece.box.lo[axis]);
    skip(&box.from, axis, first - call->piece.box.lo[axis]);
    box.extent[axis] = end - first;
    make_copy(tile, call->copy, &box);
    return true;
}
