#include "scheduler/execute/turnover.h"

#include "datawarehouse/particles/settle.h"
#include "runtime/runtime.h"

bool slv_run_turnover(const slv_program *program, const slv_turnover *turnover)
{
    slv_ledger *ledger = program->rt->ledger;
    const slv_particle_work *work = &turnover->work;
    if (turnover->kind == SLV_TURN_DEVICE)
        return true;
    if (ledger) {
        slv_charge(ledger, 0, ledger->scheduling, NULL);
        slv_announce(ledger, 0, work->waiting, SLV_NO_PEER);
    }
    if (turnover->kind == SLV_TURN_SETTLING)
        return !slv_particles_settle(work, turnover->of_newborn ? work->set->newborn.first : 0,
                                     turnover->after);
    slv_births births = turnover->births;
    if (turnover->count_cell != SLV_NO_CELL)
        births.in_all = &slv_cells(program)[turnover->count_cell];
    return !slv_particles_bear(work, &births);
}
