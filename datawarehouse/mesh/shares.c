#include "datawarehouse/mesh/shares.h"

#include "datawarehouse/mesh/family.h"
#include "runtime/runtime.h"

#include <math.h>
#include <string.h>

typedef struct team {
    slv_box patches;
    int first_rank;
    int ranks;
    const slv_cut *cuts;
    int owner; /* of its first leaf */
} team;

static void apply(team whole, slv_cut cut, team halves[2])
{
    halves[0] = halves[1] = whole;
    halves[0].ranks = cut.low_ranks;
    halves[1].ranks -= cut.low_ranks;
    halves[1].first_rank += cut.low_ranks;
    for (int high = 0; high < 2; high++) {
        halves[high].cuts = whole.cuts ? whole.cuts + (high ? cut.low_ranks : 1) : NULL;
        halves[high].owner = cut.leaves ? cut.owners[high] : halves[high].first_rank;
    }
    halves[0].patches.hi[cut.axis] = halves[1].patches.lo[cut.axis] = cut.at;
}

/* Cuts along one axis, and returns the busier half's cells per rank plus the cost of the cut. */
static double cut_along(const slv_grid *grid, team whole, int axis, slv_cut *made)
{
    /* A cut across the rows makes strided halos and short loops. */
    static const double cost_per_face[] = {16, 4.2, 4};
    const slv_box cells = slv_cells_of(grid, whole.patches);
    const int length = slv_box_length(cells, axis);
    const int low_half = whole.ranks / 2;

    slv_box probe = cells;
    probe.lo[axis] += (int)((int64_t)length * low_half / whole.ranks);
    probe.hi[axis] = probe.lo[axis] + 1;
    int cut = slv_patches_under(grid, probe).lo[axis];
    if (probe.lo[axis] - slv_patch_start(grid, axis, cut) >
        slv_patch_start(grid, axis, cut + 1) - probe.lo[axis])
        cut++;
    cut = slv_clamp(cut, whole.patches.lo[axis] + 1, whole.patches.hi[axis] - 1);

    const double low_part = (double)(slv_patch_start(grid, axis, cut) - cells.lo[axis]) / length;
    const int low_ranks = slv_clamp((int)lround(low_part * whole.ranks), 1, whole.ranks - 1);
    *made = (slv_cut){axis, cut, .low_ranks = low_ranks};

    const double load = fmax(low_part / low_ranks, (1 - low_part) / (whole.ranks - low_ranks));
    return load + cost_per_face[axis] / length / whole.ranks;
}

static slv_cut even_cut(const slv_grid *grid, team whole)
{
    slv_cut best = {.axis = SLV_NO_AXIS};
    double least = HUGE_VAL;
    for (int axis = 2; axis >= 0; axis--) {
        if (slv_box_length(whole.patches, axis) < 2)
            continue;
        slv_cut tried;
        const double cost = cut_along(grid, whole, axis, &tried);
        best = cost < least ? tried : best;
        least = fmin(cost, least);
    }
    return best;
}

/* A rank asks again and again about itself and its neighbours, whose teams are few. */
typedef struct slv_known_cut {
    slv_box patches;
    int ranks;
    slv_cut cut;
} slv_known_cut;

enum {
    KNOWN_CUTS_LOG2 = 8
};

static slv_cut recall_even_cut(const slv_grid *root, team whole)
{
    if (!root->known_cuts)
        ((slv_grid *)root)->known_cuts =
            slv_adopt(root->rt, sizeof(slv_known_cut) << KNOWN_CUTS_LOG2, NULL);
    if (!root->known_cuts)
        return even_cut(root, whole);
    const uint64_t name = (uint64_t)whole.first_rank * 2 + (uint64_t)whole.ranks;
    slv_known_cut *known = &root->known_cuts[name * 0x9E3779B97F4A7C15U >> (64 - KNOWN_CUTS_LOG2)];
    if (known->ranks != whole.ranks ||
        memcmp(&known->patches, &whole.patches, sizeof whole.patches) != 0)
        *known = (slv_known_cut){whole.patches, whole.ranks, even_cut(root, whole)};
    return known->cut;
}

/* False if the team's first rank gets all its patches. */
static bool halve(const slv_grid *root, team whole, team halves[2])
{
    if (whole.ranks == 1)
        return false;
    const slv_cut cut = whole.cuts ? *whole.cuts : recall_even_cut(root, whole);
    if (cut.axis != SLV_NO_AXIS)
        apply(whole, cut, halves);
    return cut.axis != SLV_NO_AXIS;
}

/* A team divides the root's patches, whichever grid of a family is asked for. */
static team all_ranks(const slv_grid *grid, slv_division division)
{
    return (team){slv_all_patches(slv_root_of(grid)), 0, slv_leaves_of(division), division.cuts,
                  slv_is_paired(division) ? division.cuts->owners[0] : 0};
}

static slv_box cells_of_team(const slv_grid *grid, team whole)
{
    return slv_cells_from_root(grid, slv_cells_of(slv_root_of(grid), whole.patches));
}

static slv_box patches_of_team(const slv_grid *grid, team whole)
{
    return grid->parent ? slv_patches_under(grid, cells_of_team(grid, whole)) : whole.patches;
}

static bool divide(const slv_grid *grid, team whole, team halves[2])
{
    return (!grid->parent || slv_box_volume(cells_of_team(grid, whole)) > grid->gathered_cells) &&
           halve(slv_root_of(grid), whole, halves);
}

slv_box slv_share_in(const slv_grid *grid, slv_division division, int rank)
{
    team mine = all_ranks(grid, division);
    team halves[2] = {0};
    while (divide(grid, mine, halves))
        mine = halves[rank >= halves[1].first_rank];
    return rank == mine.first_rank ? patches_of_team(grid, mine) : (slv_box){0};
}

static void collect(slv_arena *arena, const slv_grid *grid, team whole, slv_box patches,
                    slv_shares *found)
{
    team halves[2];
    const slv_box theirs = patches_of_team(grid, whole);
    if (!slv_box_overlaps(theirs, patches))
        return;
    if (!divide(grid, whole, halves)) {
        SLV_APPEND(arena, *found, (slv_share){whole.owner, theirs, whole.first_rank});
        return;
    }
    collect(arena, grid, halves[0], patches, found);
    collect(arena, grid, halves[1], patches, found);
}

slv_shares slv_shares_in(slv_arena *arena, const slv_grid *grid, slv_division division,
                         slv_box patches)
{
    slv_shares found = {0};
    collect(arena, grid, all_ranks(grid, division), patches, &found);
    return found;
}

slv_division slv_division_of(const slv_grid *grid, int ranks)
{
    return (slv_division){ranks, slv_root_of(grid)->cuts};
}

bool slv_has_paired_shares(const slv_grid *grid)
{
    return slv_is_paired(slv_division_of(grid, grid->rt->ranks));
}

void slv_reserve_cuts(slv_grid *root)
{
    if (!root->room_for_cuts)
        root->room_for_cuts =
            slv_adopt(root->rt, 2 * (size_t)root->rt->ranks * sizeof(slv_cut), NULL);
}

void slv_adopt_division(slv_grid *root, slv_division division)
{
    root->cuts = division.cuts ? root->room_for_cuts : NULL;
    for (int n = 0; division.cuts && n < slv_leaves_of(division) - 1; n++)
        root->room_for_cuts[n] = division.cuts[n];
}

slv_box slv_share_of(const slv_grid *grid, int ranks, int rank)
{
    return slv_share_in(grid, slv_division_of(grid, ranks), rank);
}

slv_shares slv_shares_holding(slv_arena *arena, const slv_grid *grid, int ranks, slv_box patches)
{
    return slv_shares_in(arena, grid, slv_division_of(grid, ranks), patches);
}
