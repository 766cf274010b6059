#include "runtime/settings/options.h"

#include "runtime/base/arena.h"
#include "runtime/runtime.h"
#include "runtime/settings/flags.h"
#include "runtime/settings/io_hints.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

static void print_help(const slv_options *options, const slv_runtime_desc *desc,
                       const slv_flag *runtime_flags, const slv_flag *questions)
{
    if (desc->usage)
        printf("%s%s", desc->usage,
               desc->usage[0] && strchr(desc->usage, 0)[-1] == '\n' ? "" : "\n");
    else
        printf("usage: [mpirun -n N] %s [flags]\n", options->program);
    printf("\nFlags:\n");
    slv_flags_print(desc->flags, NULL);
    slv_flags_print(questions, desc->flags);
    printf("\nRuntime flags, also read from the environment as SLV_THREADS and so on:\n");
    slv_flags_print(runtime_flags, desc->flags);
}

static void check_dry_run(slv_runtime *rt)
{
    slv_options *options = &rt->options;
    if (options->dry_rank > 0 && options->dry_rank >= options->dry_ranks)
        slv_fail(rt, SLV_BAD_INPUT,
                 "--dry-rank %" PRId64 " needs a --dry-run of more ranks than that",
                 options->dry_rank);
    if (!options->dry_ranks)
        return;
    if (rt->ranks > 1)
        slv_fail(rt, SLV_BAD_INPUT, "--dry-run takes one process, not %d; start it without mpirun",
                 rt->ranks);
    if (options->profile || options->trace_file || options->files.restart || options->faults.count)
        slv_tell(rt, "note",
                 "--dry-run runs no task and reads no checkpoint, so it leaves out --profile, "
                 "--trace, --inject-faults and --restart");
    options->profile = false;
    options->trace_file = options->files.restart = NULL;
    options->faults.count = 0;
}

static void refuse_lone_flags(slv_runtime *rt)
{
    const slv_options *options = &rt->options;
    if (options->graph_ops && !options->graph_file)
        slv_fail(rt, SLV_BAD_INPUT, "--graph-ops needs --graph FILE");
    if ((options->faults.task || options->faults.tries) && options->faults.count < 0)
        slv_fail(rt, SLV_BAD_INPUT, "--fault-%s needs --inject-faults N",
                 options->faults.task ? "task" : "tries");
    if (options->files.allow_changes && !options->files.restart)
        slv_fail(rt, SLV_BAD_INPUT, "--allow-changes needs --restart");
}

void slv_options_parse(slv_runtime *rt, const slv_runtime_desc *desc)
{
    slv_options *options = &rt->options;
    const char *path = desc->argc > 0 && desc->argv ? desc->argv[0] : "selvedge";
    *options = (slv_options){
        .program = strrchr(path, '/') ? strrchr(path, '/') + 1 : path,
        .threads = desc->threads,
        .device = (int)desc->device,
        .max_message_bytes = 1 << 30,
        .faults.count = -1,
        .stop_on_signal = desc->stop_on_signal,
    };
    if (desc->threads < 0 || desc->threads > SLV_MAX_THREADS || desc->device > SLV_DEVICE_HYBRID)
        slv_fail(rt, SLV_BAD_INPUT, "slv_start: threads %d or device %d is out of range",
                 desc->threads, (int)desc->device);

    slv_file_options *files = &options->files;
    const slv_flag runtime_flags[] = {
        {"threads", "N", "workers per rank (default: this rank's share of the cores)",
         .integer = &options->threads, .min = 1, .max = SLV_MAX_THREADS},
        {"device", "auto|cpu|gpu|hybrid", "where tasks run (default: the GPU, if there is one)",
         .choice = &options->device},
        {"gpu-messages", "auto|direct|staged|nccl",
         "by MPI from GPU memory or pinned copies, or by NCCL (default: nccl, else direct)",
         .choice = &options->gpu_messages},
        {"loopback", NULL, "a rank sends its own periodic halos as messages too, to time those",
         .on = &options->loopback},
        {"max-message-bytes", "N", "longer messages are split (default: 1 GiB)",
         .integer = &options->max_message_bytes, .min = 64, .max = 1 << 30},
        {"scatter", "auto|private|atomic|lock|transaction",
         "how threads add into the same points (default: the fastest, by trial)",
         .choice = &options->scatter},
        {"fuse", "auto|off|narrow|wide",
         "run tasks as one, without arrays between them (default: where that is faster)",
         .choice = &options->fuse},
        {"cache", "DIR", "for linked kernels and tuned choices (default: ~/.cache/selvedge)",
         .text = &options->cache},
        {"skew", "auto|off", "run several tasks or steps on a tile while it is in the CPU's cache",
         .choice = &options->skew.off},
        {"skew-steps", "N", "skew N steps at a time, even where that is not expected to pay",
         .integer = &options->skew.passes, .min = 1, .max = 32},
        {"skew-tile", "N[,N,N]", "the size of skewed and fused tiles (default: from the caches)",
         .triple = options->skew.tile, .min = 1, .max = 1e6},
        {"tree-shape", "auto|machine|nodes|flat|doubling|mpi",
         "how barriers and reductions join the ranks (default: machine, doubling or mpi, by trial)",
         .choice = &options->tree_shape},
        {"tree-radix", "N", "the most branches that meet in that tree (default: 4)",
         .integer = &options->tree_radix, .min = 2, .max = 64},
        {"balance-every", "N", "every N steps, move patches between the ranks if that pays",
         .integer = &options->balance_every, .min = 1},
        {"graph", "FILE", "draw the compiled task graphs, for Graphviz",
         .text = &options->graph_file},
        {"graph-ops", NULL, "have --graph draw the compiler's ops after each of its passes",
         .on = &options->graph_ops},
        {"profile", NULL, "end with a table of where the time went", .on = &options->profile},
        {"trace", "FILE", "write a timeline, for Perfetto", .text = &options->trace_file},
        {"check", NULL,
         "catch tasks' bad reads and writes, and the first NaN; slow, and on the CPU",
         .on = &options->check},
        {"reproducible", NULL, "give sums the same bits on any layout and device",
         .on = &options->reproducible},
        {"protect", "off|partial|full",
         "compute each tile twice; after a fault redo the tile, or its whole region",
         .choice = &options->protect},
        {"inject-faults", "N", "flip N bits in running tasks, spread over the run",
         .integer = &options->faults.count, .max = 1e8},
        {"fault-task", "NAME", "inject them into this task only", .text = &options->faults.task},
        {"fault-tries", "N", "each fault strikes this many tries in a row (default: 1)",
         .integer = &options->faults.tries, .min = 1, .max = SLV_MOST_TRIES},
        {"seed", "S", "of injected faults and the program's random numbers (default: 0)",
         .integer = &options->seed},
        {"stall-report", "SECONDS",
         "say what each rank waits for when nothing finishes for that long",
         .real = &options->stall_seconds, .min = 0.001, .max = 1e6},
        {"trial", "SECONDS", "run for that long, write no files, and print the time per pass",
         .real = &options->trial_seconds, .positive = true},
        {"dry-run", "RANKS", "run nothing, but say what one rank of so many would need",
         .integer = &options->dry_ranks, .min = 1, .max = 1 << 24},
        {"dry-rank", "R", "the rank that it looks at (default: 0)", .integer = &options->dry_rank},
        {"output", "DIR", "the folder for fields, the history and checkpoints",
         .text = &files->output},
        {"output-every", "N", "write the fields at the start, every N steps and at the end",
         .integer = &files->output_every, .min = 1},
        {"history-every", "N", "steps between rows of the history (default: 1)",
         .integer = &files->history_every, .min = 1},
        {"no-output", NULL, "write no files but checkpoints that a flag or a signal asks for",
         .on = &files->no_output},
        {"overwrite", NULL, "replace an earlier run's files", .on = &files->overwrite},
        {"compress", "LEVEL", "compress the fields in output and checkpoints, from 1 (fast) to 9",
         .integer = &files->compression, .min = 1, .max = 9},
        {"io-hints", "KEY=VALUE,...", "for MPI-IO, such as striping_factor=16,cb_nodes=64",
         .text = &files->io_hints},
        {"checkpoint-every", "N", "write a checkpoint every N steps and at the end",
         .integer = &files->checkpoint_every, .min = 1},
        {"checkpoints-kept", "N", "how many of the newest to keep (default: 3)",
         .integer = &files->checkpoints_kept, .min = 1, .max = INT_MAX},
        {"restart", "DIR|FILE", "go on from the newest whole checkpoint in DIR, or from this one",
         .text = &files->restart},
        {"allow-changes", NULL, "restart even with other constants, parameters or tasks",
         .on = &files->allow_changes},
        {"max-wall-time", "S", "after S seconds, write a checkpoint and exit with status 75",
         .real = &files->max_wall_time, .positive = true},
        {"stop-on-signal", NULL, "do the same on SIGUSR1 or SIGTERM",
         .on = &options->stop_on_signal},
        {0},
    };
    bool help = false;
    bool version = false;
    const slv_flag questions[] = {
        {"help", NULL, "print this and exit", .on = &help},
        {"version", NULL, "print the version and exit", .on = &version},
        {0},
    };
    const slv_flag *const tables[] = {runtime_flags, questions, desc->flags};
    slv_flags_from_environment(rt, runtime_flags);
    if (desc->argv)
        slv_flags_from_command_line(rt, desc, tables,
                                    (int)(sizeof tables / sizeof(const slv_flag *)));

    refuse_lone_flags(rt);
    options->faults.count = options->faults.count < 0 ? 0 : options->faults.count;
    options->faults.tries = options->faults.tries ? options->faults.tries : 1;
    /* One rank has no other messages for NCCL to carry. */
    if (options->gpu_messages == SLV_MESSAGES_NCCL && rt->ranks == 1 && !options->dry_ranks)
        options->loopback = true;
    if (options->trial_seconds > 0)
        options->graph_file = options->trace_file = NULL;
    slv_check_io_hints(rt);
    check_dry_run(rt);
    if (slv_failure(rt) || !(help || version))
        return;
    if (rt->rank == 0 && help)
        print_help(options, desc, runtime_flags, questions);
    else if (rt->rank == 0)
        printf("%s (Selvedge) %s\n", options->program, SLV_VERSION);
    slv_fail(rt, SLV_ANSWERED, "--%s was answered", help ? "help" : "version");
}

const char *slv_flag_for_runs(const slv_file_options *files)
{
    const struct {
        bool given;
        const char *name;
    } flags[] = {{files->restart != NULL, "--restart"},
                 {files->checkpoint_every > 0, "--checkpoint-every"},
                 {files->max_wall_time > 0, "--max-wall-time"},
                 {files->output_every > 0, "--output-every"},
                 {files->history_every > 0, "--history-every"},
                 {files->output && !files->no_output, "--output"},
                 {files->compression > 0, "--compress"},
                 {files->checkpoints_kept > 0, "--checkpoints-kept"}};
    for (int n = 0; n < SLV_LENGTH(flags); n++)
        if (flags[n].given)
            return flags[n].name;
    return NULL;
}

void slv_refuse_unused_file_flags(slv_runtime *rt)
{
    const char *flag = slv_flag_for_runs(&rt->options.files);
    if (flag && !rt->archive && !rt->dry)
        slv_fail(rt, SLV_BAD_INPUT,
                 "%s did nothing, since the program never called slv_run; slv_run_once writes and "
                 "reads no files, so make the steps with slv_run",
                 flag);
}

const char *slv_strategy_name(slv_strategy strategy)
{
    static const char *const names[] = {"auto", "private", "atomic", "lock", "transaction"};
    return names[strategy];
}
