/* Flux correction. At each face where a level ends, a flux register adds up what went through on
 * that level, less what went through on the coarser one. The coarse cell beyond gets the rest.
 * For a variable on faces, edges take the place of faces, and faces that of cells. */
#ifndef SLV_SCHEDULER_PASSES_COUPLING_FLUXES_H
#define SLV_SCHEDULER_PASSES_COUPLING_FLUXES_H

#include "scheduler/passes/coupling/coupling.h"

/* Refuses a graph that lacks what it conserves. */
void slv_check_fluxes(const slv_coupling *it);

/* Lists those that its registers will need, for slv_plan_now. */
void slv_ask_for_interfaces(const slv_coupling *it, slv_level *fine);

/* Between a level and the one before, for a conserved variable of this stagger. */
const slv_interface *slv_interface_at(const slv_coupling *it, slv_level *fine, unsigned stagger,
                                      int axis);

/* Of a register on one side of the finer level. With a metric it is only the sign. */
double slv_factor_of_correction(const slv_grid *coarse, slv_side side);

/* Whether a task only makes a flux that no task reads. It is then needed only on these faces. */
bool slv_is_only_for_interfaces(const slv_coupling *it, const slv_op *op);
slv_parts slv_interface_faces(const slv_coupling *it, const slv_op *op);

/* Those of them at which the task's own level ends. */
slv_parts slv_outer_faces(const slv_coupling *it, const slv_op *op);

/* These serve the registers between a level and the one before. */
void slv_clear_registers(const slv_coupling *it, slv_ops *ops, slv_level *fine);
void slv_correct_fluxes(const slv_coupling *it, slv_ops *ops, slv_level *fine);

/* Adds the fluxes that the op was the last to write. */
void slv_sum_fluxes(const slv_coupling *it, slv_ops *ops, const slv_op *op);

#endif
