/* Deals any set of patches out to the ranks, by halving the cost and the ranks together. A cut may
 * fall between any two patches, so shares are both even and compact, though not boxes. */
#ifndef SLV_DATAWAREHOUSE_MESH_DEAL_H
#define SLV_DATAWAREHOUSE_MESH_DEAL_H

#include "datawarehouse/mesh/patch_set.h"

typedef struct slv_dealt_patch {
    int at[3];
    int rank;
    double cost;
} slv_dealt_patch;

typedef SLV_LIST(slv_dealt_patch) slv_dealt_patches;

/* By z, y and then x, as slv_find_dealt needs them. That returns NULL for a patch that is absent.
 */
void slv_sort_dealt(slv_dealt_patches patches);
slv_dealt_patch *slv_find_dealt(slv_dealt_patches patches, int i, int j, int k);

/* Some patches, and the ranks that get them. */
typedef struct slv_deal {
    slv_patch_set patches; /* tidy. A run's holder is its first patch's number among the level's */
    const double *costs_before; /* each of those numbers; NULL if all patches cost the same */
    slv_box bounds;
    int count;   /* of patches */
    int earlier; /* those that earlier ranks get */
    int first_rank, ranks;
} slv_deal;

/* `costs` is sorted, and a patch that it lacks costs the mean. */
slv_deal slv_deal_of(slv_arena *arena, slv_patch_set tidy, slv_dealt_patches costs, int ranks);

/* Whether all go to the first rank. */
static inline bool slv_is_one_share(const slv_deal *deal)
{
    return deal->ranks == 1 || deal->count <= 1;
}

/* Cuts one that is not. Every rank finds the same, in a time that follows the runs. */
void slv_halve(slv_arena *arena, const slv_deal *deal, slv_deal halves[2]);

/* The cost of the rank that gets the most. */
double slv_dearest_share(slv_arena *arena, const slv_deal *deal);

#endif
