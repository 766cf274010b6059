#include "datawarehouse/refinement/routes.h"

#include "runtime/geometry/family.h"
#include "runtime/runtime.h"

static slv_route route_between(const slv_mosaic *to, const slv_mosaic *from, bool resamples)
{
    slv_route route = {.to = to, .from = from};
    for (int axis = 0; resamples && axis < 3; axis++)
        route.finer[axis] = slv_finer_by(from->grid, to->grid, axis);
    return route;
}

static void add_leg(slv_arena *arena, slv_route *route, slv_site to, slv_site from, slv_box box,
                    const int to_source[3])
{
    const int rank = route->to->grid->rt->rank;
    if (!slv_box_empty(box) && (to.brick->rank == rank || from.brick->rank == rank))
        SLV_APPEND(
            arena, route->legs,
            (slv_leg){to, from, box, .to_source = {to_source[0], to_source[1], to_source[2]}});
}

static const int in_place[3] = {0};

slv_placing slv_pack_box(slv_box box, int64_t *used)
{
    const int64_t row = slv_box_length(box, 0);
    const int64_t plane = row * slv_box_length(box, 1);
    const slv_placing placing = {
        .origin = *used - box.lo[0] - box.lo[1] * row - box.lo[2] * plane, row, plane};
    *used += slv_box_volume(box);
    return placing;
}

/* Only its own rank knows where a pocket lies. */
static slv_site pocket_for(slv_arena *arena, const slv_mosaic *mosaic, const slv_brick *brick,
                           slv_box box, int64_t *used)
{
    slv_placing *pocket = SLV_NEW(arena, slv_placing, 1);
    if (brick->rank == mosaic->grid->rt->rank)
        *pocket = slv_pack_box(box, used);
    return (slv_site){brick, pocket};
}

typedef SLV_LIST(const slv_brick *) brick_list;

static void mark_near(slv_arena *arena, const slv_mosaic *mosaic, const slv_mosaic *other,
                      bool *marks)
{
    int reach[3];
    for (int axis = 0; axis < 3; axis++)
        reach[axis] = mosaic->ghosts[axis] + 1;
    SLV_FOR_EACH (brick, other->own) {
        const slv_contacts near = slv_bricks_at(
            arena, mosaic, 0,
            slv_box_grow(slv_cells_over(mosaic->grid, other->grid,
                                        slv_box_grow(brick->cells, (int[3]){1, 1, 1})),
                         reach));
        SLV_FOR_EACH (contact, near)
            marks[contact->brick - mosaic->bricks.items] = true;
    }
}

/* This rank's bricks, and those that may trade with its bricks in the two others. */
static brick_list bricks_in_reach(slv_arena *arena, const slv_mosaic *mosaic, const slv_mosaic *one,
                                  const slv_mosaic *other)
{
    const slv_runtime *rt = mosaic->grid->rt;
    bool *marks = SLV_NEW(arena, bool, mosaic->bricks.count);
    if (one && rt->ranks > 1)
        mark_near(arena, mosaic, one, marks);
    if (other && rt->ranks > 1)
        mark_near(arena, mosaic, other, marks);
    brick_list found = {0};
    for (int n = 0; n < mosaic->bricks.count; n++)
        if (marks[n] || mosaic->bricks.items[n].rank == rt->rank)
            SLV_APPEND(arena, found, &mosaic->bricks.items[n]);
    return found;
}

static slv_box bounds_of(slv_boxes boxes)
{
    slv_box bounds = {0};
    SLV_FOR_EACH (box, boxes)
        bounds = slv_box_around(bounds, *box);
    return bounds;
}

/* Adds legs from the bricks of the same level that own these points, and leaves the others. */
static void take_from_owners(slv_arena *arena, slv_route *route, const slv_brick *brick,
                             unsigned stagger, slv_boxes *points)
{
    const slv_contacts near = slv_bricks_at(arena, route->from, stagger, bounds_of(*points));
    for (int orphans = 0; orphans <= (stagger != 0); orphans++) {
        SLV_FOR_EACH (other, near) {
            const slv_box cells = other->brick->cells;
            const slv_box held = slv_seen_through(
                other, orphans ? slv_box_beside(cells, (slv_side)(2 * slv_face_axis(stagger) + 1))
                               : slv_points_of(route->from->grid, stagger, cells));
            const bool itself =
                other->brick == brick && !(other->shift[0] | other->shift[1] | other->shift[2]);
            for (int n = 0; n < points->count && !itself; n++)
                add_leg(arena, route, (slv_site){.brick = brick}, (slv_site){.brick = other->brick},
                        slv_box_intersect(points->items[n], held), other->shift);
            slv_boxes_remove(arena, points, held);
        }
    }
}

/* A fine point is interpolated by the owner of the coarse point at or below it. */
static void take_from_coarser(slv_arena *arena, slv_route *route, slv_site to, unsigned stagger,
                              slv_box points)
{
    const slv_grid *fine = route->to->grid;
    const slv_grid *coarse = route->from->grid;
    const slv_contacts under =
        slv_bricks_at(arena, route->from, stagger, slv_cells_over(coarse, fine, points));
    SLV_FOR_EACH (other, under) {
        slv_contact scaled = *other;
        for (int axis = 0; axis < 3; axis++)
            scaled.shift[axis] *= 1 << -route->finer[axis];
        const slv_box held =
            slv_points_of(fine, stagger, slv_cells_over(fine, coarse, other->brick->cells));
        add_leg(arena, route, to, (slv_site){.brick = other->brick},
                slv_box_intersect(points, slv_seen_through(&scaled, held)), scaled.shift);
    }
}

/* On a finer level, any face on the brick's high side may be an orphan that reads. */
static slv_boxes ghosts_around(slv_arena *arena, const slv_grid *grid, const slv_brick *brick,
                               unsigned stagger, slv_stencils stencils)
{
    slv_boxes ghosts = {0};
    const slv_box own = slv_points_of(grid, stagger, brick->cells);
    SLV_FOR_EACH (stencil, stencils) {
        slv_box readers = slv_points_of(grid, stencil->stagger, brick->cells);
        if (stencil->stagger && grid->depth > 0)
            readers.hi[slv_face_axis(stencil->stagger)] =
                brick->cells.hi[slv_face_axis(stencil->stagger)] + 1;
        for (int axis = 0; axis < grid->info.dimensions; axis++) {
            slv_box arm = readers;
            for (int along = 0; along < 3; along++) {
                const slv_reach *reach = along == axis ? &stencil->far : &stencil->near;
                arm.lo[along] -= reach->below[along];
                arm.hi[along] += reach->above[along];
            }
            slv_box outside[6];
            const int count = slv_box_subtract(arm, own, outside);
            for (int n = 0; n < count; n++)
                slv_boxes_add(arena, &ghosts, outside[n]);
        }
    }
    return ghosts;
}

slv_level_halo slv_halo_routes(slv_arena *arena, const slv_mosaic *mosaic,
                               const slv_mosaic *coarser, unsigned stagger, slv_stencils stencils)
{
    const slv_grid *grid = mosaic->grid;
    slv_level_halo halo = {route_between(mosaic, mosaic, false),
                           route_between(mosaic, coarser, coarser != NULL),
                           route_between(mosaic, mosaic, false),
                           .ghosts = SLV_NEW(arena, slv_boxes, mosaic->own.count)};
    const brick_list bricks = bricks_in_reach(arena, mosaic, mosaic, coarser);
    SLV_FOR_EACH (each, bricks) {
        const slv_brick *brick = *each;
        const slv_boxes ghosts = ghosts_around(arena, grid, brick, stagger, stencils);
        if (brick->rank == grid->rt->rank)
            halo.ghosts[brick - mosaic->own.items] = ghosts;
        slv_boxes open = {0};
        SLV_FOR_EACH (box, ghosts)
            if (!slv_box_empty(slv_inside_walls(grid, stagger, *box)))
                SLV_APPEND(arena, open, slv_inside_walls(grid, stagger, *box));
        take_from_owners(arena, &halo.from_siblings, brick, stagger, &open);
        for (int n = 0; coarser && n < open.count; n++) {
            const slv_box box = open.items[n];
            const slv_site pocket = pocket_for(arena, mosaic, brick, box, &halo.border_points);
            take_from_coarser(arena, &halo.to_border, pocket, stagger, box);
            add_leg(arena, &halo.from_border, (slv_site){.brick = brick}, pocket, box, in_place);
        }
    }
    return halo;
}

/* Adds legs to the coarse owners of some points. `from` has them `further` along. */
static void give_to_owners(slv_arena *arena, slv_route *route, slv_site from, unsigned stagger,
                           slv_box points, const int further[3])
{
    const slv_contacts owners = slv_bricks_at(arena, route->to, stagger, points);
    SLV_FOR_EACH (owner, owners) {
        const int *shift = owner->shift;
        add_leg(arena, route, (slv_site){.brick = owner->brick}, from,
                slv_box_intersect(slv_box_shift(points, shift),
                                  slv_points_of(route->to->grid, stagger, owner->brick->cells)),
                (int[3]){further[0] - shift[0], further[1] - shift[1], further[2] - shift[2]});
    }
}

slv_route slv_route_down(slv_arena *arena, const slv_mosaic *fine, const slv_mosaic *coarse,
                         unsigned stagger)
{
    slv_route route = route_between(coarse, fine, true);
    const brick_list bricks = bricks_in_reach(arena, fine, coarse, NULL);
    SLV_FOR_EACH (brick, bricks) {
        const slv_boxes own = slv_points_of_brick(arena, fine, *brick, stagger);
        SLV_FOR_EACH (box, own)
            give_to_owners(arena, &route, (slv_site){.brick = *brick}, stagger,
                           slv_cells_over(coarse->grid, fine->grid, *box), in_place);
    }
    return route;
}

static void add_to_seam(slv_arena *arena, slv_seam *seam, const slv_brick *brick, slv_side side,
                        slv_box gap)
{
    const slv_mosaic *fine = seam->from_fine.from;
    const slv_mosaic *coarse = seam->from_coarse.from;
    const unsigned stagger = 1U << side / 2;
    int cell_to_face[3] = {0};
    cell_to_face[side / 2] = side % 2 == 0;
    const slv_box cells = slv_cells_over(coarse->grid, fine->grid, gap);
    const slv_box faces = slv_box_shift(cells, cell_to_face);
    const slv_site pocket = pocket_for(arena, fine, brick, faces, &seam->points);

    add_leg(arena, &seam->from_fine, pocket, (slv_site){.brick = brick}, faces, in_place);
    const slv_contacts owners = slv_bricks_at(arena, coarse, stagger, faces);
    SLV_FOR_EACH (owner, owners)
        add_leg(arena, &seam->from_coarse, pocket, (slv_site){.brick = owner->brick},
                slv_box_intersect(faces, slv_seen_through(owner, owner->brick->cells)),
                owner->shift);
    give_to_owners(arena, &seam->to_cells[side % 2], pocket, 0, cells, cell_to_face);
}

slv_seam slv_seam_of(slv_arena *arena, const slv_mosaic *fine, const slv_mosaic *coarse, int axis)
{
    slv_seam seam = {route_between(coarse, fine, true),
                     route_between(fine, coarse, false),
                     {route_between(coarse, fine, false), route_between(coarse, fine, false)},
                     .points = 0};
    seam.from_fine.to = fine;
    const brick_list bricks = bricks_in_reach(arena, fine, coarse, NULL);
    SLV_FOR_EACH (brick, bricks) {
        for (slv_side side = (slv_side)(2 * axis); (int)side <= 2 * axis + 1; side++) {
            const slv_boxes gaps = slv_gaps_beside(arena, fine, *brick, side);
            SLV_FOR_EACH (gap, gaps)
                add_to_seam(arena, &seam, *brick, side, *gap);
        }
    }
    return seam;
}

slv_refill slv_refill_routes(slv_arena *arena, const slv_mosaic *mosaic, const slv_mosaic *old,
                             const slv_mosaic *coarser, unsigned stagger)
{
    slv_refill refill = {route_between(mosaic, old, false), route_between(mosaic, coarser, true)};
    const brick_list bricks = bricks_in_reach(arena, mosaic, old, coarser);
    SLV_FOR_EACH (brick, bricks) {
        slv_boxes open = slv_points_of_brick(arena, mosaic, *brick, stagger);
        if (old)
            take_from_owners(arena, &refill.from_old, *brick, stagger, &open);
        SLV_FOR_EACH (box, open)
            take_from_coarser(arena, &refill.from_coarser, (slv_site){.brick = *brick}, stagger,
                              *box);
    }
    return refill;
}
