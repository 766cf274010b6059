/* Runs the jobs of runtime/device/particle_job.h between plans, on the workers or on the device. */
#ifndef SLV_DATAWAREHOUSE_PARTICLES_JOBS_H
#define SLV_DATAWAREHOUSE_PARTICLES_JOBS_H

#include "datawarehouse/particles/set.h"
#include "runtime/profile/ledger.h"

/* Where the work on a set is done, and what its time is charged to. */
typedef struct slv_particle_work {
    slv_particles *set;
    slv_space space;
    slv_account *working;        /* these are NULL without a ledger */
    slv_account *waiting;        /* for other ranks */
    bool may_be_undone;          /* so a lost particle is no failure yet */
    const slv_var *old_position; /* unless it is NULL, they stay where this says */
} slv_particle_work;

/* The main thread's time since its last charge goes to `account`, which may be NULL. */
void slv_charge_work(const slv_particle_work *work, slv_account *account);

slv_domain slv_domain_of(const slv_grid *grid);

/* Aims a job at the set's arrays, walls and levels, as they are now. May record a failure. */
void slv_aim_job(const slv_particle_work *work, slv_particle_job *job);

/* Runs a job that tallies, prepares it for those that follow, and returns the sums. They are zeros
 * after a recorded failure. */
slv_chunk_tally slv_run_tally(const slv_particle_work *work, slv_particle_job *job);

/* Does nothing after a failure. On the device it only enqueues, unless time is being watched. */
void slv_run_job(const slv_particle_work *work, const slv_particle_job *job);

#endif
