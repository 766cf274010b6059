/* Fills ghosts before they are read. A read joins the first exchange since its slot was last
 * written, so that later tasks need no messages of their own. */
#include "datawarehouse/wall.h"
#include "scheduler/execute/group.h"
#include "scheduler/ir/ghost_moves.h"
#include "scheduler/ir/halos.h"
#include "scheduler/ir/reading_walls.h"
#include "scheduler/passes/passes.h"

enum {
    /* A rim across the rows is at least this wide, so that its loops still vectorise. */
    NARROWEST_RIM = 16,

    /* The phases of an exchange. Copies and the border come first, in one phase or two. A wall may
     * mirror what those wrote, or the wall of an earlier axis. So walls have three phases after
     * them, and three more after the messages are unpacked. */
    EARLY_WALLS = 2,
    UNPACKING = 5,
    LATE_WALLS = 6
};

/* The ghosts of one slot that an exchange fills. */
typedef struct want {
    slv_binding read; /* its halo has the stencils of all the reads */
    int width[3];     /* of those by the task that follows the exchange */
} want;

typedef struct exchange {
    slv_op *op;
    slv_op *reader; /* that follows it */
    int position;
    SLV_LIST(want *) wants;
} exchange;

typedef SLV_LIST(exchange *) exchanges;

/* Those that reads on one level and device may still join. */
typedef struct queue {
    const slv_grid *grid;
    slv_where where;
    exchanges exchanges;
} queue;

typedef struct slot_state {
    int written_at;           /* the position of the last op that wrote it; those start at 1 */
    const slv_op *all_around; /* that op, if each block computed all the points around its cells */
    struct filling {
        const exchange *exchange;
        want *want;
    } filled[SLV_WHERES];
} slot_state;

typedef struct filler {
    slv_compiler *c;
    slot_state *slots;
    SLV_LIST(queue) queues;
    exchanges all;
    int position;
    int plan_start; /* a plan knows nothing of the ghosts that another has filled */
} filler;

static exchanges *open_exchanges(filler *f, const slv_op *op)
{
    SLV_FOR_EACH (known, f->queues)
        if (known->grid == op->grid && known->where == op->where)
            return &known->exchanges;
    SLV_APPEND(&f->c->scratch, f->queues, (queue){op->grid, .where = op->where});
    return &f->queues.items[f->queues.count - 1].exchanges;
}

static exchange *new_exchange(filler *f, slv_ops *ops, slv_op *reader)
{
    exchange *made = SLV_NEW(&f->c->scratch, exchange, 1);
    made->reader = reader;
    made->position = f->position;
    made->op = slv_add_op(
        f->c, ops,
        (slv_op){SLV_OP_GHOSTS, .grid = reader->grid, .where = reader->where,
                 .unpack_phase = UNPACKING,
                 .overlaps_next = reader->kind == SLV_OP_TASK && !reader->task->wall_reads});
    SLV_APPEND(&f->c->scratch, f->all, made);
    return made;
}

/* The first one after a position, or else a new one before the reader. */
static exchange *exchange_after(filler *f, slv_ops *ops, slv_op *reader, int position)
{
    exchanges *open = open_exchanges(f, reader);
    int first = 0;
    for (int end = open->count; first < end;) {
        const int middle = (first + end) / 2;
        if (open->items[middle]->position > position)
            end = middle;
        else
            first = middle + 1;
    }
    if (first == open->count) {
        exchange *made = new_exchange(f, ops, reader);
        SLV_APPEND(&f->c->scratch, *open, made);
    }
    return open->items[first];
}

static want *add_want(filler *f, exchange *to, const slv_binding *read)
{
    want *made = SLV_NEW(&f->c->scratch, want, 1);
    made->read = *read;
    made->read.halo = (slv_stencils){0};
    SLV_APPEND(&f->c->scratch, to->wants, made);
    return made;
}

static void widen(filler *f, const exchange *in, want *it, const slv_binding *read)
{
    /* Of a task's reads of one variable, only a later one may reach the border. */
    if (it->read.from_border.count == 0)
        it->read.from_border = read->from_border;
    SLV_FOR_EACH (stencil, read->halo)
        if (!slv_has_stencil(it->read.halo, stencil))
            SLV_APPEND(&f->c->scratch, it->read.halo, *stencil);
    for (int axis = 0; axis < 3 && in->position == f->position; axis++)
        it->width[axis] = slv_max(it->width[axis], slv_width_of_stencils(read->halo, axis));
}

/* Tasks on one level may each take the border from somewhere else. */
static bool wants_other_border(const want *filled, const slv_binding *read)
{
    const slv_moves has = filled->read.from_border;
    return read->from_border.count > 0 &&
           (has.count == 0 || has.items->from != read->from_border.items->from);
}

static void serve(filler *f, slv_ops *ops, slv_op *op, const slv_binding *read)
{
    int ready = slv_max(f->plan_start, f->slots[slv_underlying_slot(read->slot)->id].written_at);
    struct filling *filled = &f->slots[read->slot->id].filled[op->where];
    if (filled->exchange && filled->exchange->position > ready &&
        wants_other_border(filled->want, read))
        ready = f->position - 1;
    if (!filled->exchange || filled->exchange->position <= ready) {
        SLV_FOR_EACH (move, read->from_border)
            ready = slv_max(ready, slv_max(move->from ? f->slots[move->from->id].written_at : 0,
                                           move->later ? f->slots[move->later->id].written_at : 0));
        exchange *joined = exchange_after(f, ops, op, ready);
        filled->exchange = joined;
        filled->want = add_want(f, joined, read);
    }
    widen(f, filled->exchange, filled->want, read);
}

/* Skewed tiles need deeper ghosts than any other read, so their exchange is theirs alone. */
static void serve_apart(filler *f, slv_ops *ops, slv_op *op)
{
    exchange *own = NULL;
    SLV_FOR_EACH (read, op->bindings) {
        if (read->halo.count == 0)
            continue;
        own = own ? own : new_exchange(f, ops, op);
        widen(f, own, add_want(f, own, read), read);
    }
}

/* A group on a level does, and so leaves no ghosts to fill for a task that reads only those. */
static bool writes_all_around(const slv_op *op, int n)
{
    const slv_var *var = op->bindings.items[n].var;
    bool does = op->kind == SLV_OP_FUSED && op->grid->hierarchy &&
                slv_box_contains(op->group->operands.items[n].points, slv_var_box(var));
    for (int side = 0; side < SLV_EVERY_WALL; side++)
        does = does && !var->walls[side];
    return does;
}

static bool lacks_ghosts(const filler *f, const slv_op *op, const slv_binding *read)
{
    if (read->halo.count == 0)
        return false;
    const slot_state *slot = &f->slots[read->slot->id];
    return !slot->all_around || slot->all_around->where != op->where || op->kind != SLV_OP_TASK ||
           slot->written_at <= f->plan_start || slv_reaches_border(read->halo, read->var->stagger);
}

static void note_write(filler *f, const slv_slot *slot, const slv_op *all_around)
{
    f->slots[slot->id].written_at = f->position;
    f->slots[slot->id].all_around = all_around;
}

static void note_writes(filler *f, const slv_op *op)
{
    for (int n = 0; n < op->bindings.count; n++)
        if (op->bindings.items[n].writes)
            note_write(f, op->bindings.items[n].slot, writes_all_around(op, n) ? op : NULL);
    SLV_FOR_EACH (move, op->moves)
        if (!move->only_ghosts)
            note_write(f, move->to, NULL);
    if (op->kind == SLV_OP_LOOP || op->kind == SLV_OP_MIGRATE)
        f->plan_start = f->position;
}

/* A box around a block's cells that no message is unpacked into. It is empty unless the block has
 * an array to itself. */
static slv_box quiet_box(const slv_halo *halo, const slv_slot *slot, int array)
{
    slv_box quiet = SLV_ALL_INDICES;
    SLV_FOR_EACH (pair, halo->from_owners->pairs) {
        const slv_block *block = pair->to.block;
        if (slv_is_own(pair->from.block) || block->array != array ||
            !slv_box_overlaps(pair->box, quiet))
            continue;
        const slv_grid *grid = block->layout->grid;
        if (slot->source || grid->hierarchy)
            return (slv_box){0};
        const slv_box cells = block->cells;
        const slv_box points = slv_points_of(grid, slv_stagger_of(grid, SLV_NODE), cells);
        int axis = 2;
        while (axis > 0 && pair->box.hi[axis] > cells.lo[axis] &&
               pair->box.lo[axis] < points.hi[axis])
            axis--;
        if (pair->box.hi[axis] <= cells.lo[axis])
            quiet.lo[axis] = cells.lo[axis];
        else
            quiet.hi[axis] = cells.hi[axis];
    }
    return quiet;
}

static slv_box core_within(slv_box quiet, const int width[3])
{
    for (int axis = 0; axis < 3 && !slv_box_empty(quiet); axis++) {
        const int rim = width[axis] ? slv_max(width[axis], axis == 0 ? NARROWEST_RIM : 0) : 0;
        quiet.lo[axis] += quiet.lo[axis] == INT_MIN ? 0 : rim;
        quiet.hi[axis] -= quiet.hi[axis] == INT_MAX ? 0 : rim;
    }
    return quiet;
}

/* Ghosts beyond a wall are quiet only if their mirror images are. */
static slv_box with_quiet_mirrors(const slv_var *var, slv_box quiet)
{
    const slv_box before = quiet;
    for (int axis = 0; axis < 3 && !slv_box_empty(before); axis++) {
        const int on_wall = slv_staggered(var->stagger, axis);
        if (slv_has_walls(var->grid, axis) && before.hi[axis] != INT_MAX)
            quiet.lo[axis] = slv_max(before.lo[axis], on_wall - before.hi[axis]);
        if (slv_has_walls(var->grid, axis) && before.lo[axis] != INT_MIN)
            quiet.hi[axis] =
                slv_min(before.hi[axis], 2 * slv_var_box(var).hi[axis] - on_wall - before.lo[axis]);
    }
    return quiet;
}

static int phase_of_wall(const slv_var *var, slv_site site, slv_box mirror, int axis, int first)
{
    const slv_block *block = site.block;
    if (site.placing == &block->placing && slv_box_contains(slv_own_points(var, block), mirror))
        return 0;
    const slv_box inside = slv_inside_walls(var->grid, var->stagger, mirror);
    return first + (slv_box_contains(inside, mirror) ? 0 : axis);
}

static void add_layer(slv_compiler *c, slv_moves *moves, const slv_binding *read, slv_site site,
                      const slv_wall_layer *layer, int axis, slv_box quiet)
{
    slv_box boxes[7] = {slv_box_intersect(layer->ghosts, quiet)};
    const int count = 1 + slv_box_subtract(layer->ghosts, quiet, boxes + 1);
    for (int n = 0; n < count; n++) {
        const int phase = phase_of_wall(read->var, site, slv_box_shift(boxes[n], layer->to_mirror),
                                        axis, n ? LATE_WALLS : EARLY_WALLS);
        slv_add_wall_ghosts(c, moves, (slv_move){read->var, .to = read->slot, .phase = phase}, site,
                            layer, boxes[n]);
    }
}

static slv_moves plan_walls(slv_compiler *c, const slv_binding *read, const slv_halo *halo,
                            const slv_box *quiet)
{
    slv_moves moves = {0};
    SLV_FOR_EACH (at, halo->at_walls) {
        const slv_boxes ghosts = slv_short_of_reading_walls(&c->scratch, read->var, at->ghosts);
        for (int axis = 0; axis < 3; axis++) {
            const slv_wall_layers layers = slv_wall_layers_of(&c->scratch, read->var, ghosts, axis);
            SLV_FOR_EACH (layer, layers)
                add_layer(c, &moves, read, at->site, layer, axis, quiet[at->site.block->array]);
        }
    }
    return moves;
}

static slv_halo halo_of(slv_compiler *c, const slv_binding *read)
{
    const slv_slot *slot = read->slot;
    if (!slot->source)
        return *slv_halo_of_reads(c, read->var, read->halo, read->unwanted);
    const slv_halo_desc desc = {slot->source->layout, read->var->stagger, .stencils = read->halo};
    return slv_halo_of_windows(&c->scratch, &desc, slot->layout, slot->windows);
}

static void plan_want(slv_compiler *c, slv_op *op, const want *it)
{
    const slv_binding *read = &it->read;
    const slv_halo halo = halo_of(c, read);
    SLV_APPEND(&c->scratch, op->moves,
               (slv_move){read->var, halo.from_owners, read->slot, slv_underlying_slot(read->slot),
                          .only_ghosts = true});
    SLV_FOR_EACH (move, read->from_border)
        SLV_APPEND(&c->scratch, op->moves, *move);
    const bool is_read_next = it->width[0] || it->width[1] || it->width[2] || read->slot->source;
    slv_box quiet[SLV_MAX_ARRAYS];
    for (int array = 0; array < SLV_MAX_ARRAYS; array++) {
        quiet[array] = quiet_box(&halo, read->slot, array);
        if (is_read_next)
            op->core[array] =
                slv_box_intersect(op->core[array], core_within(quiet[array], it->width));
        quiet[array] = with_quiet_mirrors(read->var, quiet[array]);
    }
    const slv_moves walls = plan_walls(c, read, &halo, quiet);
    SLV_FOR_EACH (move, walls)
        SLV_APPEND(&c->scratch, op->moves, *move);
}

static bool makes_plain_sum(const slv_op *op)
{
    if (op->kind != SLV_OP_TASK)
        return false;
    SLV_FOR_EACH_USE (use, op->task)
        if (use->access == SLV_REDUCES && slv_is_plain_sum(use->scalar))
            return true;
    return false;
}

/* The cells that a task can start on while messages fly. A sum's last bits follow its tiles, so a
 * task with one has the same core whichever exchange serves it. */
static void find_own_core(slv_compiler *c, slv_op *op)
{
    for (int array = 0; array < SLV_MAX_ARRAYS; array++)
        op->core[array] = SLV_ALL_INDICES;
    SLV_FOR_EACH (read, op->bindings) {
        if (read->halo.count == 0 || c->rt->ranks == 1 || c->hierarchy || !makes_plain_sum(op))
            continue;
        const slv_halo halo = halo_of(c, read);
        int width[3];
        for (int axis = 0; axis < 3; axis++)
            width[axis] = slv_width_of_stencils(read->halo, axis);
        for (int array = 0; array < SLV_MAX_ARRAYS; array++)
            op->core[array] = slv_box_intersect(
                op->core[array], core_within(quiet_box(&halo, read->slot, array), width));
    }
}

static void plan_exchange(slv_compiler *c, const exchange *it)
{
    slv_op *op = it->op;
    const char *names = NULL;
    for (int array = 0; array < SLV_MAX_ARRAYS; array++)
        op->core[array] = SLV_ALL_INDICES;
    for (int n = 0; n < it->wants.count; n++) {
        names = slv_list_name(c, names, n, it->wants.items[n]->read.var->name);
        plan_want(c, op, it->wants.items[n]);
    }
    for (int array = 0; array < SLV_MAX_ARRAYS; array++) {
        slv_box *core = &it->reader->core[array];
        *core = makes_plain_sum(it->reader) && !c->hierarchy ? *core : op->core[array];
        op->overlaps_next = op->overlaps_next && slv_box_contains(op->core[array], *core);
    }
    op->contents = slv_name_on(c, op->grid, names);
    op->name = slv_phrase(c, "ghosts of %s", op->contents);
}

static slv_ops fill_in_list(slv_compiler *c, slv_op *loop, slv_ops ops)
{
    (void)loop;
    filler f = {c, .slots = SLV_NEW(&c->scratch, slot_state, c->slot_count)};
    slv_ops filled = {0};
    SLV_FOR_EACH (each, ops) {
        slv_op *op = *each;
        f.position++;
        find_own_core(c, op);
        if (op->kind == SLV_OP_SKEWED)
            serve_apart(&f, &filled, op);
        for (int n = 0; op->kind != SLV_OP_SKEWED && n < op->bindings.count; n++)
            if (lacks_ghosts(&f, op, &op->bindings.items[n]))
                serve(&f, &filled, op, &op->bindings.items[n]);
        if (op->kind == SLV_OP_TASK && op->task->wall_reads > 0)
            slv_add_reading_walls(c, &filled, op);
        if (op->kind != SLV_OP_GHOSTS)
            slv_keep_op(c, &filled, op);
        note_writes(&f, op);
    }
    SLV_FOR_EACH (it, f.all)
        plan_exchange(c, *it);
    return filled;
}

void slv_fill_ghosts(slv_compiler *c, slv_op *root)
{
    slv_rewrite_lists(c, root, fill_in_list);
}
