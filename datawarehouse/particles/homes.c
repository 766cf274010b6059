#include "datawarehouse/particles/homes.h"

#include "datawarehouse/mesh/family.h"
#include "datawarehouse/particles/jobs.h"
#include "datawarehouse/refinement/hierarchy.h"

#include <string.h>

_Static_assert(SLV_MAX_LEVELS < 1 << SLV_LEVEL_BITS, "a home's level must differ from no home");

typedef struct mapped_box {
    int level;
    slv_box patches;
    int home;
} mapped_box;

typedef struct mapping {
    slv_particles *set;
    slv_arena arena;
    SLV_LIST(mapped_box) boxes;
    int64_t patches;
} mapping;

static slv_locator locator_of(const slv_grid *level)
{
    const slv_geometry geometry = slv_geometry_of(level, 0);
    return slv_locator_of(&geometry, level->all_cells);
}

static void add_box(mapping *it, mapped_box box)
{
    SLV_APPEND(&it->arena, it->boxes, box);
    it->patches += slv_box_volume(box.patches);
}

static void list_level(mapping *it, const slv_grid *level)
{
    const slv_grid *coarser = slv_coarser_level(level);
    SLV_FOR_EACH (block, level->layout->own)
        add_box(it, (mapped_box){level->depth, block->patches, slv_home_in(block)});
    for (int n = 0; level->rt->ranks > 1 && n < coarser->layout->own.count; n++) {
        const slv_box cells = slv_cells_over(level, coarser, coarser->layout->own.items[n].cells);
        const slv_box patches = slv_patches_under(level, cells);
        const slv_contacts over = slv_blocks_at(&it->arena, level->layout, 0, cells);
        SLV_FOR_EACH (other, over)
            if (!slv_is_own(other->block))
                add_box(it, (mapped_box){level->depth,
                                         slv_box_intersect(other->block->patches, patches),
                                         SLV_NO_HOME});
    }
}

static void fill_map(mapping *it)
{
    slv_runtime *rt = it->set->grid->rt;
    slv_level_map *map = &it->set->map;
    slv_array *array = &it->set->mapped_patches;
    while (INT64_C(1) << map->bits < 2 * it->patches)
        map->bits++;
    slv_array_free(rt, array);
    *array = (slv_array){.bytes = sizeof(slv_mapped_patch) << map->bits};
    if (!slv_array_bring(rt, array, SLV_HOST))
        return;
    slv_mapped_patch *places = memset(array->memory[SLV_HOST].data, 0, array->bytes);
    map->patches = places;
    SLV_FOR_EACH (box, it->boxes)
        SLV_FOR_BOX (box->patches, i, j, k)
            places[slv_place_in_map(map, box->level, (int[3]){i, j, k})] =
                (slv_mapped_patch){box->level, {i, j, k}, box->home};
    it->set->mapped_at = rt->declarations;
}

static void map_levels(void *context)
{
    mapping *it = context;
    const slv_hierarchy *hierarchy = it->set->grid->hierarchy;
    slv_level_map *map = &it->set->map;
    const int levels = slv_levels_in_use(hierarchy);
    const slv_grid *finest = hierarchy->grids[levels - 1];
    *map = (slv_level_map){levels, .bits = 1, .finest = locator_of(finest)};
    for (int depth = 0; depth < levels; depth++) {
        const slv_grid *level = hierarchy->grids[depth];
        for (int axis = 0; axis < 3; axis++) {
            map->coarser[depth][axis] = (signed char)slv_finer_by(finest, level, axis);
            map->patch_cells[depth][axis] = slv_patch_start(level, axis, 1);
        }
        if (depth > 0)
            list_level(it, level);
    }
    fill_map(it);
}

slv_level_map slv_map_of_levels(slv_particles *set, slv_space space)
{
    slv_runtime *rt = set->grid->rt;
    if (!set->grid->hierarchy)
        return set->map;
    if (set->mapped_at != rt->declarations) {
        mapping it = {.set = set};
        slv_work_in(rt, &it.arena, map_levels, &it, "for the levels of particles \"%s\"",
                    set->name);
        slv_arena_free(&it.arena);
    }
    slv_level_map map = set->map;
    slv_array_bring(rt, &set->mapped_patches, space);
    map.patches = set->mapped_patches.memory[space].data;
    return map;
}

void slv_find_homes(slv_particles *set, slv_range range)
{
    if (!set->grid->hierarchy || range.first == range.end)
        return;
    slv_domain domain = slv_domain_of(set->grid);
    domain.map = slv_map_of_levels(set, SLV_HOST);
    const double *positions = (double *)slv_value_at(set->vars[SLV_POSITION_VAR], SLV_HOST, 0);
    int *homes = (int *)slv_value_at(slv_homes_of(set), SLV_HOST, 0);
    const bool mapped = !slv_failure(set->grid->rt);
    for (int64_t particle = range.first; mapped && particle < range.end; particle++)
        homes[particle] = slv_home_at(&domain, positions + 3 * particle);
}

int slv_owner_on_finer_levels(slv_arena *arena, const slv_grid *grid, const double *position)
{
    const slv_hierarchy *hierarchy = grid->hierarchy;
    for (int depth = hierarchy ? slv_levels_in_use(hierarchy) - 1 : 0; depth > 0; depth--) {
        const slv_locator locator = locator_of(hierarchy->grids[depth]);
        const slv_box cell =
            slv_box_at(slv_locate(&locator, 0, position[0]), slv_locate(&locator, 1, position[1]),
                       slv_locate(&locator, 2, position[2]));
        const slv_contacts owners = slv_blocks_at(arena, hierarchy->grids[depth]->layout, 0, cell);
        if (owners.count > 0)
            return owners.items->block->rank;
    }
    return -1;
}
