/* Cuts a grid's patches into one box for each rank, so that the costliest box is as cheap as it can
 * find. */
#ifndef SLV_DATAWAREHOUSE_MESH_PARTITION_H
#define SLV_DATAWAREHOUSE_MESH_PARTITION_H

#include "datawarehouse/mesh/shares.h"

/* The costs of a grid's patches, from which that of any box takes eight loads. */
typedef struct slv_cost_table {
    const slv_grid *grid;
    int64_t *sums; /* at each corner, of the patches below it on every axis */
    int64_t highest;
} slv_cost_table;

/* `costs` has one for each patch, x fastest. */
slv_cost_table slv_tabulate_costs(slv_arena *arena, const slv_grid *grid, const int64_t *costs);

int64_t slv_cost_of(const slv_cost_table *table, slv_box patches);

/* That of the costliest rank. */
int64_t slv_highest_cost(slv_arena *arena, const slv_cost_table *table, slv_division division);

/* It depends on nothing but its arguments, so every rank finds the same. */
slv_division slv_partition(slv_arena *arena, const slv_cost_table *table, int ranks);

/* Paired shares whose highest cost is below `to_beat`, or else no cuts. It is as repeatable. */
slv_division slv_partition_in_pairs(slv_arena *arena, const slv_cost_table *table, int ranks,
                                    int64_t to_beat);

#endif
