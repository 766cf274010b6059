#include "datawarehouse/scatter_use.h"

#include "datawarehouse/family_use.h"
#include "datawarehouse/use.h"
#include "datawarehouse/wall.h"
#include "runtime/runtime.h"

#include <float.h>

/* Multiples of these stay clear of a float's subnormals, which a GPU's atomics flush, and of its
 * infinity. */
#define FINEST_RESOLUTION 0x1p-100
#define COARSEST_RESOLUTION 0x1p100

slv_use slv_scatters(slv_var *var, int ghosts)
{
    return (slv_use){.access = SLV_SCATTERS, .var = var, .ghosts = {ghosts, ghosts, ghosts}};
}

slv_use slv_from_zero(slv_use scatter)
{
    scatter.from_zero = true;
    return scatter;
}

slv_use slv_with_resolution(slv_use scatter, double resolution)
{
    /* 0 would mean that none is asked for. */
    scatter.resolution = resolution == 0 ? NAN : resolution;
    return scatter;
}

const char *slv_mistake_in_scatter(const slv_use *use)
{
    if (!slv_use_scatters(use))
        return use->from_zero || use->resolution != 0
                   ? "starts from zero or has a resolution, as only slv_scatters can"
                   : NULL;
    if (!use->var)
        return "has a NULL variable or scalar";
    if (use->var->centering == SLV_PER_PATCH)
        return "scatters into a value per patch; use slv_modifies";
    if (use->resolution == 0)
        return NULL;
    if (use->var->type == SLV_INT)
        return "has a resolution, but sums of int are exact without one";
    int exponent = 0;
    if (!(use->resolution >= FINEST_RESOLUTION && use->resolution <= COARSEST_RESOLUTION) ||
        frexp(use->resolution, &exponent) != 0.5)
        return "has a resolution that is not a power of two from 0x1p-100 to 0x1p100";
    return NULL;
}

slv_stencil slv_scatter_stencil(const slv_use *use, unsigned stagger)
{
    return slv_stencil_of((slv_use[]){slv_with_corners(*use)}, use->var->grid, stagger,
                          (slv_region){0});
}

static slv_box reach_with_images(const slv_use *use, unsigned stagger, slv_box cells)
{
    const slv_grid *grid = use->var->grid;
    const slv_stencil stencil = slv_scatter_stencil(use, stagger);
    return slv_stencil_bounds(grid, &stencil, slv_cells_of(grid, slv_patches_under(grid, cells)));
}

slv_box slv_scatter_reach(const slv_use *use, unsigned stagger, slv_box cells)
{
    return slv_inside_walls(use->var->grid, use->var->stagger,
                            reach_with_images(use, stagger, cells));
}

bool slv_changes_sign(const slv_var *var, slv_side side, int component)
{
    return var->walls[side] && var->walls[side]->kind == SLV_SYMMETRY &&
           slv_wall_layer_from(var, slv_var_box(var), side, 1, component).scale < 0;
}

double slv_scatter_limit(const slv_use *use)
{
    if (use->var->type == SLV_INT)
        return 0x1p31;
    return ldexp(use->resolution, use->var->type == SLV_FLOAT ? FLT_MANT_DIG : DBL_MANT_DIG);
}

slv_scatter slv_scatter_rules(const slv_use *use, unsigned stagger, slv_box cells,
                              slv_mishap *mishap)
{
    const slv_var *var = use->var;
    const slv_grid *grid = var->grid;
    slv_scatter rules = {
        .components = (unsigned)slv_size_of_member(use),
        .type = var->type,
        .mode = SLV_ADD_ATOMICALLY,
        .limit = slv_scatter_limit(use),
        .resolution = use->resolution,
        .inverse = use->resolution != 0 ? 1 / use->resolution : 0,
        .reach = reach_with_images(use, stagger, cells),
        .mishap = mishap,
    };
    if (rules.limit == 0 && grid->rt->options.check)
        rules.limit = HUGE_VAL;
    rules.limited = rules.limit != 0;
    const slv_box inside = slv_inside_walls(grid, var->stagger, rules.reach);
    for (int axis = 0; axis < 3; axis++) {
        rules.lo[axis] = inside.lo[axis];
        rules.extent[axis] = (unsigned)slv_box_length(inside, axis);
        rules.period[axis] = slv_has_walls(grid, axis) ? 2 * grid->info.cells[axis] : 0;
        rules.between[axis] = !slv_staggered(var->stagger, axis);
    }
    for (slv_side side = 0; side < SLV_EVERY_WALL; side++)
        for (int c = 0; c < slv_min((int)rules.components, SLV_MOST_REFLECTED); c++)
            rules.reflected[side] |= (uint64_t)slv_changes_sign(var, side, c) << c;
    return rules;
}
