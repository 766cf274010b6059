#include "datawarehouse/particles/set.h"

#include "runtime/runtime.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_NAME = 64,
    FIRST_CAPACITY = 64
};

static void release_set(void *object)
{
    slv_particles *set = object;
    slv_runtime *rt = set->grid->rt;
    slv_array_free(rt, &set->mapped_patches);
    for (slv_space space = 0; space < SLV_SPACES; space++) {
        slv_memory_free(rt, space, &set->lists[space].memory);
        slv_memory_free(rt, space, &set->sources[space].memory);
        for (int n = 0; n < SLV_OCCASIONS; n++)
            slv_memory_free(rt, space, &set->backups[n].values[space].memory);
    }
    slv_memory_free(rt, SLV_HOST, &set->tallies.memory);
    slv_memory_free(rt, SLV_HOST, &set->outbox.memory);
    slv_memory_free(rt, SLV_HOST, &set->inbox.memory);
}

static slv_status check_name(slv_runtime *rt, const char *name)
{
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    if (!name || !name[0])
        return slv_fail(rt, SLV_BAD_INPUT, "particles need a name");
    if (strlen(name) > LONGEST_NAME || name[strspn(name, letters)])
        return slv_fail(rt, SLV_BAD_INPUT,
                        "particles \"%s\": files take this name, so it may have at most %d "
                        "letters, digits, '_' and '-'",
                        name, LONGEST_NAME);
    for (const slv_particles *other = rt->particles; other; other = other->next)
        if (strcmp(other->name, name) == 0)
            return slv_fail(rt, SLV_BAD_INPUT, "there are particles \"%s\" already", name);
    return SLV_OK;
}

static void release_column(void *object)
{
    slv_var *var = object;
    slv_array_free(var->grid->rt, slv_values_of(var));
}

static slv_var *new_column(slv_particles *set, const slv_var_desc *desc)
{
    slv_runtime *rt = set->grid->rt;
    slv_var_desc resolved = *desc;
    const char *name =
        slv_resolve_components(rt, &resolved) ? slv_adopt_text(rt, desc->name) : NULL;
    slv_var *var = name ? slv_adopt(rt, sizeof *var, release_column) : NULL;
    if (!var)
        return NULL;
    *var = (slv_var){.grid = set->grid,
                     .particles = set,
                     .particle_count = &set->totals.count,
                     .id = rt->subjects++,
                     .name = name,
                     .type = desc->type,
                     .allows_not_finite = desc->allows_not_finite,
                     .components = resolved.components,
                     .component_names = resolved.component_names,
                     .has_value = true};
    *slv_values_of(var) = slv_particle_array(var, set->capacity);
    return var;
}

slv_var *slv_particles_new_copy(const slv_var *var)
{
    return new_column(var->particles,
                      &(slv_var_desc){var->name, .type = var->type, .components = var->components});
}

static slv_status check_extra_cells(const slv_grid *grid, const slv_particles_desc *desc)
{
    for (int axis = 0; axis < 3; axis++) {
        const int64_t extra = desc->extra_cells[axis];
        if (extra < 0 ||
            (extra > 0 && !(slv_has_walls(grid, axis) && 2 * extra < grid->info.cells[axis])))
            return slv_fail(
                grid->rt, SLV_BAD_INPUT,
                "particles \"%s\" cannot have %d extra cells along %c; that takes an axis "
                "with walls, and more than twice as many cells",
                desc->name, desc->extra_cells[axis], "xyz"[axis]);
    }
    return SLV_OK;
}

slv_particles *slv_particles_create(slv_grid *grid, const slv_particles_desc *desc)
{
    slv_runtime *rt = grid ? grid->rt : NULL;
    if (!grid || slv_failure(rt) || !slv_given(rt, desc, "slv_particles_create", "descriptor") ||
        check_name(rt, desc->name) || check_extra_cells(grid, desc) || !slv_lay_out(grid))
        return NULL;
    const char *name = slv_adopt_text(rt, desc->name);
    slv_particles *set = name ? slv_adopt(rt, sizeof *set, release_set) : NULL;
    if (!set)
        return NULL;
    *set = (slv_particles){grid, rt->particles, name, desc->may_escape, .capacity = FIRST_CAPACITY};
    memcpy(set->extra_cells, desc->extra_cells, sizeof set->extra_cells);
    set->vars[0] = new_column(set, &(slv_var_desc){.name = "homes", .type = SLV_INT});
    static const char *const axes[] = {"x", "y", "z", NULL};
    slv_particles_add_var(set, &(slv_var_desc){.name = "position", .component_names = axes});
    slv_particles_add_var(set, &(slv_var_desc){.name = "alive", .type = SLV_INT});
    slv_particles_add_var(set, &(slv_var_desc){.name = "number"});
    set->members = desc->members;
    if (desc->members < 0 || desc->members > SLV_MAX_COMPONENTS)
        slv_fail(rt, SLV_BAD_INPUT, "particles \"%s\" cannot have %d members; the most is %d", name,
                 desc->members, SLV_MAX_COMPONENTS);
    if (desc->members)
        slv_particles_add_var(set, &(slv_var_desc){.name = "member", .type = SLV_INT});
    if (!slv_failure(rt))
        set->bounds =
            slv_adopt(rt, (size_t)slv_max(set->members, 1) * sizeof(int[SLV_BOUNDS]), NULL);
    if (slv_failure(rt))
        return NULL;
    grid->wishes.undivided = true;
    return rt->particles = set;
}

static const char *mistake_in(const slv_particles *set, const slv_var_desc *desc)
{
    if (desc->centering != SLV_CELL || desc->temporary)
        return "it takes no centering, and cannot be a temporary";
    if (desc->type > SLV_INT || desc->components < 0 || desc->components > SLV_MAX_COMPONENTS)
        return "its type is unknown, or it has not 1 to 1024 components";
    for (int n = 0; n < set->var_count; n++)
        if (strcmp(set->vars[n]->name, desc->name) == 0)
            return "they have one of that name already";
    return set->var_count == SLV_MAX_PARTICLE_VARS ? "they have 64, which is the limit" : NULL;
}

slv_var *slv_particles_add_var(slv_particles *particles, const slv_var_desc *desc)
{
    slv_runtime *rt = particles ? particles->grid->rt : NULL;
    if (!particles || slv_failure(rt) ||
        !slv_given(rt, desc, "slv_particles_add_var", "descriptor"))
        return NULL;
    const bool named = desc->name && desc->name[0];
    const char *mistake = named ? mistake_in(particles, desc) : "it needs a name";
    if (mistake) {
        slv_fail(rt, SLV_BAD_INPUT, "variable \"%s\" of particles \"%s\": %s",
                 named ? desc->name : "", particles->name, mistake);
        return NULL;
    }
    slv_var *var = new_column(particles, desc);
    if (!var)
        return NULL;
    particles->vars[particles->var_count + 1] = slv_homes_of(particles);
    particles->old_count = 0; /* a failed pass may have left some */
    return particles->vars[particles->var_count++] = var;
}

slv_var *slv_particles_position(const slv_particles *particles)
{
    return particles ? particles->vars[SLV_POSITION_VAR] : NULL;
}

slv_var *slv_particles_alive(const slv_particles *particles)
{
    return particles ? particles->vars[SLV_ALIVE_VAR] : NULL;
}

slv_var *slv_particles_number(const slv_particles *particles)
{
    return particles ? particles->vars[SLV_NUMBER_VAR] : NULL;
}

slv_var *slv_particles_member(const slv_particles *particles)
{
    return particles && particles->members ? particles->vars[SLV_MEMBER_VAR] : NULL;
}

slv_particles_info slv_particles_describe(const slv_particles *particles)
{
    return particles ? particles->totals : (slv_particles_info){0};
}

size_t slv_particle_bytes(const slv_particles *set)
{
    size_t bytes = 0;
    for (int n = 0; n < slv_column_count(set); n++)
        bytes += slv_bytes_each(set->vars[n]);
    return bytes;
}

/* The compiler sees it as a row of tiles, however many particles there are. */
slv_array slv_particle_array(const slv_var *var, int64_t capacity)
{
    return (slv_array){.type = var->type,
                       .components = var->components,
                       .box = {.hi = {INT32_MAX, 1, 1}},
                       .strides.component = 1,
                       .bytes = (size_t)capacity * slv_bytes_each(var),
                       .page_offset = slv_page_offset_of(var)};
}

int64_t slv_count_on_earlier_ranks(slv_runtime *rt, int64_t own)
{
    int64_t through = 0;
    SLV_MPI(MPI_Scan(&own, &through, 1, MPI_INT64_T, MPI_SUM, rt->comm));
    return through - own;
}

bool slv_particles_bring(slv_particles *set, slv_space space)
{
    /* The runtime's own columns lag behind while they are not in use, and are then filled anew. */
    for (int n = set->var_count; n <= set->var_count + set->old_count; n++) {
        slv_array *values = slv_values_of(set->vars[n]);
        const slv_array fitting = slv_particle_array(set->vars[n], set->capacity);
        if (values->bytes >= fitting.bytes)
            continue;
        slv_array_free(set->grid->rt, values);
        *values = fitting;
    }
    bool brought = true;
    for (int n = 0; n < slv_column_count(set) && brought; n++)
        brought = slv_array_bring(set->grid->rt, slv_values_of(set->vars[n]), space);
    return brought;
}

bool slv_particles_claim(slv_particles *set, slv_space space)
{
    if (!slv_particles_bring(set, space))
        return false;
    for (int n = 0; n < slv_column_count(set); n++)
        slv_values_of(set->vars[n])->valid = slv_space_bit(space);
    return true;
}

/* One variable at a time, so that only one is ever held twice. */
static bool grow(slv_var *var, slv_space space, int64_t capacity)
{
    slv_runtime *rt = var->grid->rt;
    slv_array grown = slv_particle_array(var, capacity);
    if (grown.bytes <= slv_values_of(var)->bytes)
        return true;
    if (!slv_array_bring(rt, &grown, space)) {
        slv_array_free(rt, &grown);
        return false;
    }
    const size_t bytes = (size_t)var->particles->all.end * slv_bytes_each(var);
    slv_copy_within(rt, space, grown.memory[space].data, slv_value_at(var, space, 0), bytes);
    slv_wait_in(rt, space);
    slv_array_swap(&grown, slv_values_of(var));
    slv_array_free(rt, &grown);
    return true;
}

slv_status slv_particles_make_room(slv_particles *set, slv_space space, int64_t count)
{
    slv_runtime *rt = set->grid->rt;
    const bool grows = count > set->capacity;
    int64_t most = grows ? count : slv_failure(rt) != SLV_OK;
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_INT64_T, MPI_MAX, rt->comm));
    if (most == 0 || slv_agree(rt))
        return slv_failure(rt);

    /* Growing by a half keeps the copying linear. */
    const int64_t roomy = set->capacity + set->capacity / 2;
    const int64_t capacity = !grows ? set->capacity : count > roomy ? count : roomy;
    double bytes[SLV_SPACES] = {0};
    bytes[space] = grows ? (double)capacity * (double)slv_particle_bytes(set) : 0;
    char what[2 * LONGEST_NAME];
    snprintf(what, sizeof what, "room for %" PRId64 " particles \"%s\" on a rank", most, set->name);
    if (slv_memory_check(rt, what, bytes))
        return slv_failure(rt);
    bool grown = true;
    for (int n = 0; n < slv_column_count(set) && grown; n++)
        grown = grow(set->vars[n], space, capacity);
    set->capacity = grown ? capacity : set->capacity;
    return slv_agree(rt);
}

void *slv_scratch_take(slv_runtime *rt, slv_scratch *scratch, slv_space space, size_t bytes)
{
    if (bytes > scratch->bytes || !scratch->memory.data) {
        if (rt->device)
            rt->device->calls->wait(rt->device);
        slv_memory_free(rt, space, &scratch->memory);
        scratch->bytes = bytes + bytes / 4 + SLV_PAGE;
        scratch->memory = slv_memory_allocate(rt, space, scratch->bytes, 0);
    }
    return scratch->memory.data;
}
