/* Emits what lets the tiles of a task that scatters run side by side. */
#ifndef SLV_SCHEDULER_EMIT_SCATTER_H
#define SLV_SCHEDULER_EMIT_SCATTER_H

#include "scheduler/emit/chunks.h"
#include "scheduler/execute/body.h"
#include "scheduler/execute/scatter.h"

/* Call these before and after the tiles on one of the level's arrays. */
slv_scatter_site *slv_begin_scatter(slv_emitter *e, const slv_op *op, int array);
void slv_end_scatter(slv_emitter *e, const slv_op *op, slv_scatter_site *site, int array);

/* Fills in the views of the scatter uses, for a body that has its cells. */
void slv_bind_targets(slv_emitter *e, const slv_op *op, slv_scatter_site *site, slv_body *body,
                      slv_view *views, const slv_part *part, int member);

#endif
