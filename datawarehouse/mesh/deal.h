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

/* Gives each patch its rank, and sorts them by that. Every rank finds the same. */
void slv_deal(slv_dealt_patches patches, int ranks);

/* By z, y and then x, as slv_find_dealt needs them. That returns NULL for a patch that is absent.
 */
void slv_sort_dealt(slv_dealt_patches patches);
slv_dealt_patch *slv_find_dealt(slv_dealt_patches patches, int i, int j, int k);

#endif
