#include "runtime/start.h"

#include "runtime/base/agree.h"
#include "runtime/collectives/request_list.h"
#include "runtime/comm/links.h"
#include "runtime/comm/network.h"
#include "runtime/host/signals.h"
#include "runtime/profile/ledger.h"

#include <stdlib.h>

static slv_status join_mpi(slv_runtime *rt, const MPI_Comm *comm)
{
    int started = 0;
    int ended = 0;
    int level = 0;
    if (MPI_Initialized(&started) || MPI_Finalized(&ended) || ended)
        return slv_fail(rt, SLV_SYSTEM_FAILED,
                        "MPI has ended; to use several runtimes, call MPI_Init_thread first");
    if (started ? MPI_Query_thread(&level)
                : MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level))
        return slv_fail(rt, SLV_SYSTEM_FAILED, "MPI could not be started");
    rt->started_mpi = !started;
    SLV_MPI(MPI_Comm_dup(comm ? *comm : MPI_COMM_WORLD, &rt->comm));
    SLV_MPI(MPI_Comm_set_errhandler(rt->comm, MPI_ERRORS_RETURN));
    SLV_MPI(MPI_Comm_rank(rt->comm, &rt->rank));
    SLV_MPI(MPI_Comm_size(rt->comm, &rt->ranks));
    SLV_MPI(MPI_Comm_split_type(rt->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &rt->machine));
    return SLV_OK;
}

static void check_thread_level(slv_runtime *rt)
{
    int level = 0;
    int is_main = 0;
    SLV_MPI(MPI_Query_thread(&level));
    SLV_MPI(MPI_Is_thread_main(&is_main));
    if (level < MPI_THREAD_FUNNELED && rt->placement.threads > 1)
        slv_fail(rt, SLV_SYSTEM_FAILED,
                 "MPI was started for a single thread, but this rank has %d; call MPI_Init_thread "
                 "with MPI_THREAD_FUNNELED, or give --threads 1",
                 rt->placement.threads);
    if (level < MPI_THREAD_SERIALIZED && !is_main)
        slv_fail(
            rt, SLV_SYSTEM_FAILED,
            "slv_start: only the thread that started MPI may call it, below MPI_THREAD_SERIALIZED");
}

/* Ranks must agree on the device, since it shapes their exchanges. */
static int count_gpus(slv_runtime *rt, const slv_driver *driver)
{
    if (rt->options.device == SLV_DEVICE_CPU)
        return 0;
    const char *why_none = "another rank has none";
    const int count = driver->count(&why_none);
    int fewest = count;
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &fewest, 1, MPI_INT, MPI_MIN, rt->comm));
    if (count == 0 && rt->options.device != SLV_DEVICE_AUTO)
        slv_fail(rt, SLV_DEVICE_FAILED, "a GPU was asked for, but there is none: %s", why_none);
    return fewest ? count : 0;
}

static void open_gpu(slv_runtime *rt, const slv_driver *driver)
{
    const char *why_not = "";
    rt->device = driver->open(rt->placement.gpu, &why_not);

    /* The ranks must make the same groups, whatever their GPUs. */
    uint64_t shared_bytes = rt->device ? rt->device->shared_bytes : 0;
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &shared_bytes, 1, MPI_UINT64_T, MPI_MIN, rt->comm));
    if (!rt->device) {
        slv_fail(rt, SLV_DEVICE_FAILED, "GPU %d cannot be used: %s; --device cpu does without it",
                 rt->placement.gpu, why_not);
        return;
    }
    rt->device->shared_bytes = shared_bytes;
    if (rt->options.gpu_messages != SLV_MESSAGES_STAGED && rt->device->calls->ask_mpi)
        rt->device->calls->ask_mpi(rt->device);
    if (rt->options.gpu_messages == SLV_MESSAGES_DIRECT && !rt->device->mpi_aware)
        slv_fail(rt, SLV_BAD_INPUT, "--gpu-messages direct: this MPI does not take GPU memory");
    rt->direct_messages = rt->options.gpu_messages == SLV_MESSAGES_DIRECT ||
                          (rt->options.gpu_messages != SLV_MESSAGES_STAGED &&
                           rt->device->mpi_aware && !rt->device->mpi_may_be_unaware);
}

static void catch_up(slv_runtime *rt)
{
    slv_request_list_catch_up(rt->requests);
}

slv_runtime *slv_start_with(const slv_runtime_desc *desc, const slv_driver *driver)
{
    static const slv_runtime_desc defaults = {0};
    desc = desc ? desc : &defaults;
    slv_runtime *rt = calloc(1, sizeof *rt);
    if (!rt)
        return NULL;
    rt->comm = rt->machine = MPI_COMM_NULL;
    rt->ranks = 1;
    rt->agreement.catch_up = catch_up;
    rt->started_at = slv_seconds();
    if (desc->stop_on_signal)
        slv_signals_catch(rt); /* starting MPI can take seconds */
    if (join_mpi(rt, desc->comm))
        return rt;

    slv_options_parse(rt, desc);
    if (rt->options.stop_on_signal)
        slv_signals_catch(rt);
    if (slv_agree(rt))
        return rt;
    const int gpus = count_gpus(rt, driver);
    if (slv_agree(rt) || slv_place(rt, driver, gpus))
        return rt;
    check_thread_level(rt);
    if (gpus)
        open_gpu(rt, driver);
    slv_links_start(rt);
    rt->workers = slv_workers_start(rt);
    slv_network_start(rt, rt->machine, slv_path_to(rt->placement.topology, rt->placement.allowed));
    slv_ledger_start(rt);
    rt->started = slv_agree(rt) == SLV_OK;
    rt->dry = rt->options.dry_ranks > 0;
    if (rt->dry) {
        rt->rank = (int)rt->options.dry_rank;
        rt->ranks = (int)rt->options.dry_ranks;
    }
    return rt;
}

slv_runtime *slv_start(const slv_runtime_desc *desc)
{
    return slv_start_with(desc, &slv_gpu_driver);
}

void slv_failure_clear(slv_runtime *rt)
{
    if (!rt || !slv_all_ranks_call(rt, __func__) || !rt->started)
        return;
    slv_request_list_recover(rt->requests);
    atomic_store(&rt->failure.status, SLV_OK);
    atomic_store(&rt->failure.hearsay, false);
    rt->failure.agreed = rt->failure.restartable = false;
    rt->failure.message[0] = '\0';
}

int slv_finish(slv_runtime *rt)
{
    if (!rt) {
        slv_tell(rt, "error", "%s", slv_failure_message(rt));
        return EXIT_FAILURE;
    }

    /* Other ranks may try to go on after a failure. They cannot without this one, and so end too.
     */
    while (!slv_all_ranks_call(rt, __func__))
        continue;
    slv_refuse_unused_file_flags(rt);
    if (rt->options.files.restart && !rt->restarted && !rt->stopped_early)
        slv_fail(rt, SLV_BAD_INPUT,
                 "--restart: the program never came to the run that made the checkpoint in %s",
                 rt->options.files.restart);
    slv_ledger_finish(rt);
    slv_reports_finish(rt);
    slv_trial_finish(rt);
    if (!slv_failure(rt))
        slv_refuse_unused_modes(rt);
    if (!slv_failure(rt))
        slv_warn_of_unused_faults(rt);
    const slv_status status = slv_agree(rt);
    const bool failed = status != SLV_OK && status != SLV_ANSWERED;
    if (failed && (rt->rank == 0 || rt->dry))
        slv_tell(rt, "error", "%s", slv_failure_message(rt));

    slv_workers_stop(rt->workers);
    slv_free_adopted(rt);
    slv_memory_free(rt, SLV_HOST, &rt->finding);
    slv_pool_free(rt);
    if (rt->device)
        rt->device->calls->close(rt->device);
    slv_placement_free(&rt->placement);
    if (rt->comm != MPI_COMM_NULL) {
        /* A launcher may kill every rank once one has failed, so the message goes out first. */
        SLV_MPI(MPI_Barrier(rt->comm));
        SLV_MPI(MPI_Comm_free(&rt->machine));
        SLV_MPI(MPI_Comm_free(&rt->comm));
    }
    const bool ended = !rt->started_mpi || MPI_Finalize() == MPI_SUCCESS;
    const int success = rt->stopped_early ? SLV_EXIT_RESTARTABLE : EXIT_SUCCESS;
    const int failure = rt->failure.restartable ? SLV_EXIT_RESTARTABLE : EXIT_FAILURE;
    slv_signals_release(rt);
    free(rt);
    return failed || !ended ? failure : success;
}
