#include "datawarehouse/particles/undo.h"

#include "runtime/runtime.h"

#include <string.h>

static size_t bytes_kept(const slv_particles *set, const slv_particle_backup *backup, int column)
{
    const bool kept = !backup->only || (column < set->var_count && backup->only >> column & 1);
    return kept ? (size_t)backup->count * slv_bytes_each(set->vars[column]) : 0;
}

void slv_drop_old_values(slv_var *copy)
{
    slv_particles *set = copy->particles;
    slv_var **old = set->vars + set->var_count;
    for (int n = 0; n < set->old_count; n++) {
        if (old[n] != copy)
            continue;
        set->old_count--;
        old[n] = old[set->old_count];
        old[set->old_count] = old[set->old_count + 1];
    }
}

/* A pass that failed may have left some. */
static void drop_all_old_values(slv_particles *set)
{
    set->vars[set->var_count] = slv_homes_of(set);
    set->old_count = 0;
}

void slv_keep_old_values(slv_var *var, slv_var *copy, slv_space space)
{
    slv_particles *set = var->particles;
    slv_runtime *rt = set->grid->rt;
    slv_drop_old_values(copy);
    const int column = set->var_count + set->old_count;
    if (column == SLV_MAX_PARTICLE_VARS) {
        slv_fail(rt, SLV_BAD_INPUT,
                 "particles \"%s\" need a copy of the old \"%s\", but have 64 variables and copies",
                 set->name, var->name);
        return;
    }
    set->vars[column + 1] = set->vars[column];
    set->vars[column] = copy;
    set->old_count++;

    slv_values_of(copy)->valid = 0;
    if (!slv_particles_bring(set, space))
        return;
    slv_copy_within(rt, space, slv_value_at(copy, space, 0), slv_value_at(var, space, 0),
                    (size_t)set->all.end * slv_bytes_each(var));
    slv_wait_in(rt, space);
}

/* A set's arrays never shrink, so they have room for what it had before. */
static void copy_columns(slv_particles *set, const slv_particle_backup *backup, bool to_backup)
{
    slv_runtime *rt = set->grid->rt;
    char *kept = backup->values[backup->space].memory.data;
    for (int n = 0; n < slv_column_count(set); n++) {
        const size_t bytes = bytes_kept(set, backup, n);
        char *live = slv_value_at(set->vars[n], backup->space, 0);
        slv_copy_within(rt, backup->space, to_backup ? kept : live, to_backup ? live : kept, bytes);
        kept += bytes;
    }
    slv_wait_in(rt, backup->space);
}

void slv_particles_back_up(slv_particles *set, slv_occasion occasion, slv_space space,
                           uint64_t only)
{
    slv_particle_backup *backup = &set->backups[occasion];
    drop_all_old_values(set);
    backup->space = space;
    backup->only = only;
    backup->count = set->all.end;
    backup->totals = set->totals;
    size_t bytes = 0;
    for (int n = 0; n < slv_column_count(set); n++)
        bytes += bytes_kept(set, backup, n);
    if (bytes > 0 && slv_particles_bring(set, space) &&
        slv_scratch_take(set->grid->rt, &backup->values[space], space, bytes))
        copy_columns(set, backup, true);
}

void slv_particles_roll_back(slv_particles *set, slv_occasion occasion)
{
    const slv_particle_backup *backup = &set->backups[occasion];
    if (slv_failure(set->grid->rt))
        return;
    if (backup->count > 0 && slv_particles_claim(set, backup->space))
        copy_columns(set, backup, false);
    set->all.end = backup->count;
    set->totals = backup->totals;
}

void slv_keep_particles_before_init(slv_runtime *rt)
{
    for (slv_particles *set = rt->particles; set; set = set->next)
        slv_particles_back_up(set, SLV_BEFORE_INIT, SLV_HOST, 0);
}

void slv_undo_init_of_particles(slv_runtime *rt)
{
    for (slv_particles *set = rt->particles; set; set = set->next) {
        slv_particles_roll_back(set, SLV_BEFORE_INIT);
        rt->declarations += set->totals.count > 0; /* they lie as the earlier levels had them */
    }
}

void slv_accept_init_of_particles(slv_runtime *rt)
{
    for (slv_particles *set = rt->particles; set; set = set->next)
        slv_memory_free(rt, SLV_HOST, &set->backups[SLV_BEFORE_INIT].values[SLV_HOST].memory);
}
