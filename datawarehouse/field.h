/* A field is a variable's storage on a level: one array for each device that has blocks there. */
#ifndef SLV_DATAWAREHOUSE_FIELD_H
#define SLV_DATAWAREHOUSE_FIELD_H

#include "datawarehouse/mesh/layout.h"

typedef struct slv_field {
    slv_array arrays[SLV_MAX_ARRAYS];
} slv_field;

/* Gives a grid its first layout, unless it has one. False is a recorded failure. */
bool slv_lay_out(slv_grid *grid);

/* Gives a whole grid the layout that its wishes call for, and moves its variables to that. */
void slv_refit(slv_grid *grid);

/* Moves a variable to new arrays, whose ghosts are all 0. */
void slv_forget_ghosts(slv_var *var);

/* The arrays, without memory, that hold a variable in a layout. */
slv_field slv_field_in(const slv_layout *layout, const slv_var *var);
void slv_field_free(slv_runtime *rt, slv_field *field);

/* One block of a variable, as an array that owns nothing. */
slv_array slv_block_of(const slv_var *var, const slv_block *block);

/* The variable's points that a block owns, orphans aside. */
slv_box slv_own_points(const slv_var *var, const slv_block *block);
slv_box slv_points_in_patches(const slv_var *var, slv_box patches);

#endif
