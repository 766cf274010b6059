#include "datawarehouse/particles/bounds.h"

#include "runtime/runtime.h"

void slv_bound_particles(const slv_particle_work *work)
{
    const slv_particles *set = work->set;
    slv_runtime *rt = set->grid->rt;
    const int count = SLV_BOUNDS * slv_max(set->members, 1);
    for (int n = 0; n < count; n++)
        set->bounds[n] = INT_MAX;
    slv_particle_job job = {SLV_BOUND, set->all, .domain = slv_domain_of(set->grid),
                            .bounds = set->bounds};
    slv_aim_job(work, &job);
    slv_run_job(work, &job);
    slv_charge_work(work, work->working);
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, set->bounds, count, MPI_INT, MPI_MIN, rt->comm));
    slv_charge_work(work, work->waiting);
}

static slv_box cells_of_member(const slv_particles *set, int member)
{
    const int *it = set->bounds + (ptrdiff_t)SLV_BOUNDS * member;
    return it[0] == INT_MAX ? (slv_box){0}
                            : (slv_box){{it[0], it[1], it[2]}, {1 - it[3], 1 - it[4], 1 - it[5]}};
}

slv_box slv_box_near(const slv_particles *set, int member, int ghosts)
{
    slv_box box = cells_of_member(set, slv_max(member, 0));
    for (int other = 1; member == SLV_ALL_MEMBERS && other < set->members; other++)
        box = slv_box_around(box, cells_of_member(set, other));
    const slv_grid_info *grid = &set->grid->info;
    for (int axis = 0; axis < 3 && !slv_box_empty(box); axis++) {
        const int by = slv_min(ghosts, grid->cells[axis]);
        box.lo[axis] -= by;
        box.hi[axis] += by + (by == 0); /* a cell has points on its high side too */
        if (grid->periodic[axis] && (box.lo[axis] < 0 || box.hi[axis] > grid->cells[axis])) {
            box.lo[axis] = INT_MIN;
            box.hi[axis] = INT_MAX;
        }
    }
    return box;
}
