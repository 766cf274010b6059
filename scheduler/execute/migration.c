#include "scheduler/execute/migration.h"

#include "datawarehouse/particles/redistribute.h"
#include "runtime/runtime.h"

bool slv_migrate(const slv_program *program, const slv_migration *migration)
{
    slv_ledger *ledger = program->rt->ledger;
    const slv_particle_work *work = &migration->work;
    if (migration->kind == SLV_CHANGE_OF_DEVICE)
        return true;
    if (ledger) {
        slv_charge(ledger, 0, ledger->scheduling, NULL);
        slv_announce(ledger, 0, work->waiting, SLV_NO_PEER);
    }
    if (migration->kind == SLV_MOVES)
        return !slv_particles_redistribute(
            work, migration->of_newborn ? work->set->newborn.first : 0, migration->after);
    slv_births births = migration->births;
    if (migration->count_entry != SLV_NO_ENTRY)
        births.in_all = &slv_entries(program)[migration->count_entry];
    return !slv_particles_bear(work, &births);
}
