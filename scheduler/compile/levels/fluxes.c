#include "scheduler/compile/levels/fluxes.h"

#include "datawarehouse/use.h"
#include "runtime/geometry/family.h"
#include "runtime/runtime.h"
#include "scheduler/compile/levels/freight.h"
#include "scheduler/compile/slots.h"

static void require_written(slv_compiler *c, const slv_graph *graph, const slv_flux_desc *flux,
                            const slv_var *var)
{
    if (var && !(slv_accesses_to(graph, var) & SLV_WRITING))
        slv_refuse(c, "graph \"%s\" conserves \"%s\", but none of its tasks writes \"%s\"",
                   graph->name, flux->var->name, var->name);
}

void slv_check_fluxes(slv_compiler *c, const slv_graph *graph)
{
    for (const slv_conservation *law = graph->conservations; law; law = law->next) {
        require_written(c, graph, &law->desc, law->desc.var);
        for (int axis = 0; axis < 3; axis++)
            require_written(c, graph, &law->desc, law->desc.fluxes[axis]);
    }
}

static slv_seam *seam_of(slv_tier *fine, int axis)
{
    if (!fine->seams[axis]) {
        slv_arena *arena = &fine->c->scratch;
        fine->seams[axis] = SLV_NEW(arena, slv_seam, 1);
        *fine->seams[axis] = slv_seam_of(arena, fine->mosaic, fine->coarser->mosaic, axis);
    }
    return fine->seams[axis];
}

static slv_depot *toll_of(slv_tier *fine, const slv_var *var, int axis)
{
    return slv_depot_of(fine, &fine->tolls, var, axis, seam_of(fine, axis)->points);
}

static bool is_flux(const slv_graph *graph, const slv_var *var)
{
    for (const slv_conservation *law = graph->conservations; law; law = law->next)
        if (var->stagger && law->desc.fluxes[slv_face_axis(var->stagger)] == var)
            return true;
    return false;
}

static bool is_wanted_only_at_seams(const slv_graph *graph, const slv_task *task)
{
    for (int n = 0; n < task->use_count; n++) {
        const slv_use *use = &task->desc.uses[n];
        if (use->access == SLV_REDUCES)
            return false;
        if (!slv_use_writes(use))
            continue;
        const slv_var *var = slv_users_var(use->var);
        if (!var->temporary || !is_flux(graph, var) ||
            slv_accesses_to(graph, var) != 1U << SLV_COMPUTES)
            return false;
    }
    return task->desc.kernel && task->stagger;
}

const slv_plots *slv_faces_in_demand(slv_tier *tier, const slv_step *step)
{
    if (!is_wanted_only_at_seams(tier->graph, step->task))
        return NULL;
    slv_arena *arena = &tier->c->scratch;
    const int axis = slv_face_axis(step->task->stagger);
    slv_plots *faces = SLV_NEW(arena, slv_plots, 1);
    for (int n = 0; tier->coarser && n < seam_of(tier, axis)->from_fine.legs.count; n++) {
        const slv_leg *leg = &seam_of(tier, axis)->from_fine.legs.items[n];
        slv_box box = slv_cells_over(tier->grid, tier->coarser->grid, leg->box);
        box.hi[axis] = box.lo[axis] + 1;
        SLV_APPEND(arena, *faces, (slv_plot){.brick = leg->from.brick, .box = box});
    }
    for (int n = 0; tier->finer && n < seam_of(tier->finer, axis)->from_coarse.legs.count; n++) {
        const slv_leg *leg = &seam_of(tier->finer, axis)->from_coarse.legs.items[n];
        if (leg->from.brick->rank == tier->c->rt->rank)
            SLV_APPEND(arena, *faces,
                       (slv_plot){.brick = leg->from.brick,
                                  .box = slv_box_shift(leg->box, leg->to_source)});
    }
    return faces;
}

void slv_open_tolls(slv_tier *tier)
{
    slv_compiler *c = tier->c;
    slv_hauls hauls = {0};
    for (const slv_conservation *law = tier->graph->conservations; law && tier->finer;
         law = law->next) {
        for (int axis = 0; axis < 3; axis++) {
            slv_depot *toll =
                law->desc.fluxes[axis] ? toll_of(tier->finer, law->desc.var, axis) : NULL;
            if (!toll || toll->stocked)
                continue;
            toll->stocked = true;
            SLV_APPEND(&c->scratch, hauls,
                       (slv_haul){toll->var, &seam_of(tier->finer, axis)->from_fine, toll->buffer,
                                  .discards = true, .kind = SLV_REMAP_FILL});
        }
    }
    slv_emit_hauls(c, hauls, slv_usual_space(c->rt), slv_on_level(tier, "clear flux sums"));
}

static bool is_written_after(const slv_tier *tier, const slv_step *step, const slv_var *var)
{
    while (++step < tier->steps.items + tier->steps.count)
        for (int n = 0; n < step->binding_count; n++)
            if (step->bindings[n].writes && step->bindings[n].var == var)
                return true;
    return false;
}

/* A 0 is a weight beside others that are not 0, and is otherwise one that was left out. */
static double weight_of(const slv_graph *graph, const slv_flux_desc *flux, int axis)
{
    for (const slv_conservation *law = graph->conservations; law; law = law->next)
        if (law->desc.var == flux->var && law->desc.fluxes[axis] && law->desc.weight != 0)
            return flux->weight;
    return 1;
}

static void add_tolls(slv_tier *tier, slv_hauls *hauls, const slv_flux_desc *law,
                      const slv_binding *flux)
{
    slv_compiler *c = tier->c;
    const int axis = slv_face_axis(flux->var->stagger);
    const double weight = weight_of(tier->graph, law, axis);
    slv_haul haul = {flux->var, .from = flux->slot->buffers[0], .adds = true,
                     .cell = &c->program->cell_of[slv_dt(c->rt)->id]};
    if (tier->coarser) {
        haul.route = &seam_of(tier, axis)->from_fine;
        haul.to = toll_of(tier, law->var, axis)->buffer;
        haul.kind = SLV_REMAP_AVERAGE;
        haul.factor = weight;
        SLV_APPEND(&c->scratch, *hauls, haul);
    }
    if (tier->finer) {
        haul.route = &seam_of(tier->finer, axis)->from_coarse;
        haul.to = toll_of(tier->finer, law->var, axis)->buffer;
        haul.kind = SLV_REMAP_COPY;
        haul.factor = -weight;
        SLV_APPEND(&c->scratch, *hauls, haul);
    }
}

void slv_collect_tolls(slv_tier *tier, const slv_step *step)
{
    slv_hauls hauls = {0};
    for (int n = 0; n < step->binding_count; n++) {
        const slv_binding *flux = &step->bindings[n];
        if (!flux->writes || !is_flux(tier->graph, slv_users_var(flux->var)) ||
            is_written_after(tier, step, flux->var))
            continue;
        for (const slv_conservation *law = tier->graph->conservations; law; law = law->next)
            if (law->desc.fluxes[slv_face_axis(flux->var->stagger)] == slv_users_var(flux->var))
                add_tolls(tier, &hauls, &law->desc, flux);
    }
    if (hauls.count > 0)
        slv_emit_hauls(tier->c, hauls, slv_space_of_step(step), slv_on_level(tier, "sum fluxes"));
}

void slv_pay_tolls(slv_tier *tier)
{
    slv_compiler *c = tier->c;
    slv_hauls hauls = {0};
    SLV_FOR_EACH (each, tier->finer->tolls) {
        const slv_depot *toll = *each;
        const int axis = toll->purpose;
        const slv_slot *home = slv_home_slot(c, slv_twin_on(toll->var, tier->grid->depth));
        for (int high = 0; high < 2; high++)
            SLV_APPEND(&c->scratch, hauls,
                       (slv_haul){toll->var, &seam_of(tier->finer, axis)->to_cells[high],
                                  home->buffers[0], toll->buffer, .adds = true,
                                  .factor = (high ? 1 : -1) / tier->grid->info.spacing[axis]});
    }
    slv_emit_hauls(c, hauls, slv_usual_space(c->rt), slv_on_level(tier, "correct fluxes"));
}
