#include "runtime/settings/options.h"

#include "runtime/base/arena.h"
#include "runtime/runtime.h"
#include "runtime/settings/config.h"
#include "runtime/settings/io_hints.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct flag_group {
    const char *title; /* NULL ends a table */
    const slv_flag *flags;
    bool is_tuning;    /* only --help-all lists it */
    bool is_inherited; /* a restart may take its flags from the checkpoint */
} flag_group;

static void print_help(const char *program, const slv_runtime_desc *desc, const slv_flag_set *known,
                       const flag_group *groups, bool all)
{
    const char *usage = desc->usage ? desc->usage : "";
    if (strncasecmp(usage, "usage:", strlen("usage:")) != 0)
        printf("usage: [mpirun -n N] %s%s [flags]\n%s", program, desc->operand ? " [input]" : "",
               *usage ? "\n" : "");
    printf("%s%s", usage, *usage && strchr(usage, 0)[-1] != '\n' ? "\n" : "");
    if (desc->flags && desc->flags->name)
        printf("\nFlags:\n");
    slv_flags_print(known, desc->flags);
    for (const flag_group *group = groups; group->title; group++)
        if (all || !group->is_tuning) {
            printf("\n%s:\n", group->title);
            slv_flags_print(known, group->flags);
        }
}

/* Each source overrides those before it: the environment, the files, and the command line. */
static void apply_sources(slv_runtime *rt, const slv_flag_set *known, const flag_group *groups,
                          const char *const *configs, slv_settings environment, slv_settings typed)
{
    slv_settings sources[SLV_MOST_CONFIGS + 2] = {environment};
    int count = 1;
    for (int n = 0; n < SLV_MOST_CONFIGS; n++)
        if (!slv_config_read(rt, configs[n], known, &sources[count++]))
            break;
    sources[count++] = typed;
    for (int n = 0; n < count; n++)
        slv_settings_apply(rt, &sources[n]);
    slv_flag_set inherited = {0};
    for (const flag_group *group = groups; group->title; group++)
        slv_flags_add(rt, &inherited, group->is_inherited ? group->flags : NULL);
    if (!slv_failure(rt))
        slv_config_record(rt, known, &inherited, sources, count);
}

static void read_flags(slv_runtime *rt, const slv_runtime_desc *desc, const flag_group *groups,
                       const char *const *configs)
{
    bool help = false;
    bool help_all = false;
    bool version = false;
    const slv_flag questions[] = {
        {"help", NULL, "print the everyday flags and exit", .on = &help},
        {"help-all", NULL, "print those for tuning and soft errors too", .on = &help_all},
        {"version", NULL, "print the version and exit", .on = &version},
        {0},
    };
    const slv_flag operand = {slv_flag_in_table(desc->flags, "input") ? "operand" : "input",
                              "a file or a word", .text = desc->operand, .reads_file = true};

    /* The program's own flags come first and win, so that a later release can add any name. */
    slv_flag_set keys = {.operand = desc->operand ? &operand : NULL};
    slv_settings environment = {0};
    slv_flags_add(rt, &keys, desc->flags);
    for (const flag_group *group = groups; group->title; group++) {
        slv_flags_add(rt, &keys, group->flags);
        slv_settings_from_environment(rt, group->flags, &environment);
    }
    slv_flag_set known = keys;
    slv_flags_add(rt, &known, questions);
    slv_settings typed = {0};
    if (desc->argv)
        slv_settings_from_command_line(rt, desc, &known, &typed);

    /* These two may name files or ask for help, so they are applied before their turn too. */
    slv_settings_apply(rt, &environment);
    slv_settings_apply(rt, &typed);
    if (!slv_failure(rt) && (help || help_all || version)) {
        if (rt->rank == 0 && (help || help_all)) {
            print_help(rt->options.program, desc, &known, groups, help_all);
            printf("\nHelp:\n");
            slv_flags_print(&known, questions);
            printf(
                "\nThe runtime's flags are also read from the environment, as SLV_THREADS and so "
                "on.\nA file overrides that, and a flag overrides both. A switch is cleared as in "
                "--check=off.\n");
        } else if (rt->rank == 0)
            printf("%s (Selvedge) %s\n", rt->options.program, SLV_VERSION);
        slv_fail(rt, SLV_ANSWERED, "--%s was answered", help || help_all ? "help" : "version");
    }
    apply_sources(rt, &keys, groups, configs, environment, typed);
}

static void check_dry_run(slv_runtime *rt)
{
    slv_options *options = &rt->options;
    if (options->dry_rank > 0 && options->dry_rank >= options->dry_ranks)
        slv_fail(rt, SLV_BAD_INPUT,
                 "--dry-rank %" PRId64 " needs a --dry-run of more ranks than that",
                 options->dry_rank);
    if (!options->dry_ranks || slv_failure(rt))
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

/* The one table of the runtime's flags, from which --help and the manual's list are made. */
static void read_runtime_flags(slv_runtime *rt, const slv_runtime_desc *desc)
{
    slv_options *options = &rt->options;
    slv_file_options *files = &options->files;
    const char *configs[SLV_MOST_CONFIGS] = {0};
    const slv_flag running[] = {
        {SLV_CONFIG_FLAG, "FILE",
         "read settings from a YAML file, with lines such as \"threads: 4\"", .text = configs,
         .repeats = SLV_MOST_CONFIGS, .unsaved = true},
        {"threads", "N", "workers per rank (default: this rank's share of the cores)",
         .integer = &options->threads, .min = 1, .max = SLV_MAX_THREADS},
        {"device", "auto|cpu|gpu|hybrid", "where tasks run (default: the GPU, if there is one)",
         .choice = &options->device},
        {"reproducible", NULL, "give sums the same bits on any layout and device",
         .on = &options->reproducible},
        {"seed", "S", "of injected faults and the program's random numbers (default: 0)",
         .integer = &options->seed},
        {"balance-every", "N", "every N steps, move patches between the ranks if that pays",
         .integer = &options->balance_every, .min = 1},
        {0},
    };
    const slv_flag output[] = {
        {"output", "DIR", "the folder for fields, the history and checkpoints",
         .text = &files->output, .unsaved = true},
        {"output-every", "N", "write the fields at the start, every N steps and at the end",
         .integer = &files->output_every, .min = 1},
        {"output-fields", "NAME,...",
         "the variables to write, temporaries too (default: all others)", .text = &files->fields},
        {"slice", "AXIS=POSITION", "also write the fields in a plane, such as z=0.5",
         .text = files->slices, .repeats = SLV_MAX_SLICE_FLAGS},
        {"coarsen", "N[,N,N]", "also write the fields averaged over N cells a side: 2, 4, 8 or 16",
         .triple = files->coarsen, .min = 1, .max = 16},
        {"extract-every", "N",
         "steps between slices and coarsened fields (default: with the whole fields)",
         .integer = &files->extract_every, .min = 1},
        {"probe", "X,Y,Z[:X,Y,Z:N]",
         "add the fields at a point, or at N points along a line, to the history",
         .text = files->probes, .repeats = SLV_MAX_PROBE_FLAGS},
        {"history-every", "N", "steps between rows of the history (default: 1)",
         .integer = &files->history_every, .min = 1},
        {"no-output", NULL, "write no files but checkpoints that a flag or a signal asks for",
         .on = &files->no_output},
        {"overwrite", NULL, "replace an earlier run's files", .on = &files->overwrite,
         .unsaved = true},
        {"compress", "LEVEL", "compress the fields in output and checkpoints, from 1 (fast) to 9",
         .integer = &files->compression, .min = 1, .max = 9},
        {0},
    };
    const slv_flag restarts[] = {
        {"checkpoint-every", "N", "write a checkpoint every N steps and at the end",
         .integer = &files->checkpoint_every, .min = 1},
        {"checkpoints-kept", "N", "how many of the newest to keep (default: 3)",
         .integer = &files->checkpoints_kept, .min = 1, .max = INT_MAX},
        {"restart", "DIR|FILE", "go on from the newest whole checkpoint in DIR, or from this one",
         .text = &files->restart, .unsaved = true},
        {"allow-changes", NULL, "restart even with other constants, parameters or tasks",
         .on = &files->allow_changes, .unsaved = true},
        {"max-wall-time", "S", "after S seconds, write a checkpoint and exit with status 75",
         .real = &files->max_wall_time, .positive = true},
        {"stop-on-signal", NULL, "do the same on SIGUSR1 or SIGTERM",
         .on = &options->stop_on_signal},
        {0},
    };
    const slv_flag looking[] = {
        {"check", NULL,
         "catch tasks' bad reads and writes, and the first NaN; slow, and on the CPU",
         .on = &options->check},
        {"profile", NULL, "end with a table of where the time went", .on = &options->profile},
        {"trace", "FILE", "write a timeline, for Perfetto", .text = &options->trace_file,
         .unsaved = true},
        {"graph", "FILE", "draw the compiled task graphs, for Graphviz",
         .text = &options->graph_file, .unsaved = true},
        {"stall-report", "SECONDS",
         "say what each rank waits for when nothing finishes for that long",
         .real = &options->stall_seconds, .min = 0.001, .max = 1e6},
        {"trial", "SECONDS", "run for that long, write no files, and print the time per pass",
         .real = &options->trial_seconds, .positive = true, .unsaved = true},
        {"dry-run", "RANKS", "run nothing, but say what one rank of so many would need",
         .integer = &options->dry_ranks, .min = 1, .max = 1 << 24, .unsaved = true},
        {"dry-rank", "R", "the rank that it looks at (default: 0)", .integer = &options->dry_rank,
         .unsaved = true},
        {0},
    };
    const slv_flag tasks[] = {
        {"fuse", "auto|off|narrow|wide",
         "run tasks as one, without arrays between them (default: where that is faster)",
         .choice = &options->fuse},
        {"skew", "auto|off", "run several tasks or steps on a tile while it is in the CPU's cache",
         .choice = &options->skew.off},
        {"skew-steps", "N", "skew N steps at a time, even where that is not expected to pay",
         .integer = &options->skew.passes, .min = 1, .max = 32},
        {"skew-tile", "N[,N,N]", "the size of skewed and fused tiles (default: from the caches)",
         .triple = options->skew.tile, .min = 1, .max = 1e6},
        {"scatter", "auto|private|atomic|lock|transaction",
         "how threads add into the same points (default: the fastest, by trial)",
         .choice = &options->scatter},
        {"cache", "DIR", "for linked kernels and tuned choices (default: ~/.cache/selvedge)",
         .text = &options->cache},
        {"graph-ops", NULL, "have --graph draw the compiler's ops after each of its passes",
         .on = &options->graph_ops, .unsaved = true},
        {0},
    };
    const slv_flag messages[] = {
        {"gpu-messages", "auto|direct|staged|nccl",
         "by MPI from GPU memory or pinned copies, or by NCCL (default: nccl, else direct)",
         .choice = &options->gpu_messages},
        {"loopback", NULL, "a rank sends its own periodic halos as messages too, to time those",
         .on = &options->loopback},
        {"max-message-bytes", "N", "longer messages are split (default: 1 GiB)",
         .integer = &options->max_message_bytes, .min = 64, .max = 1 << 30},
        {"tree-shape", "auto|machine|nodes|flat|doubling|mpi",
         "how barriers and reductions join the ranks (default: machine, doubling or mpi, by trial)",
         .choice = &options->tree_shape},
        {"tree-radix", "N", "the most branches that meet in that tree (default: 4)",
         .integer = &options->tree_radix, .min = 2, .max = 64},
        {"io-hints", "KEY=VALUE,...", "for MPI-IO, such as striping_factor=16,cb_nodes=64",
         .text = &files->io_hints},
        {0},
    };
    const slv_flag faults[] = {
        {"protect", "off|partial|full",
         "compute each tile twice; after a fault redo the tile, or its whole region",
         .choice = &options->protect},
        {"inject-faults", "N", "flip N bits in running tasks, spread over the run",
         .integer = &options->faults.count, .max = 1e8},
        {"fault-task", "NAME", "inject them into this task only", .text = &options->faults.task},
        {"fault-tries", "N", "each fault strikes this many tries in a row (default: 1)",
         .integer = &options->faults.tries, .min = 1, .max = SLV_MOST_TRIES},
        {0},
    };
    const flag_group groups[] = {
        {"Running", .flags = running},
        {"Output", .flags = output, .is_inherited = true},
        {"Checkpoints and restarts", .flags = restarts, .is_inherited = true},
        {"Checking and measuring", .flags = looking},
        {"Tuning tasks", .flags = tasks, .is_tuning = true},
        {"Tuning messages and files", .flags = messages, .is_tuning = true},
        {"Soft errors", .flags = faults, .is_tuning = true},
        {0},
    };
    read_flags(rt, desc, groups, configs);
}

/* NULL if the environment names no folder. */
static const char *default_cache(slv_runtime *rt)
{
    const char *caches = getenv("XDG_CACHE_HOME");
    const char *start = caches && *caches ? caches : getenv("HOME");
    if (!start)
        return NULL;
    char folder[2 * PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s/selvedge", start, start == caches ? "" : "/.cache");
    return slv_adopt_text(rt, folder);
}

void slv_options_parse(slv_runtime *rt, const slv_runtime_desc *desc)
{
    slv_options *options = &rt->options;
    const char *path = desc->argc > 0 && desc->argv ? desc->argv[0] : "selvedge";
    *options = (slv_options){
        .program = strrchr(path, '/') ? strrchr(path, '/') + 1 : path,
        .threads = desc->threads,
        .device = (int)desc->device,
        .cache = default_cache(rt),
        .max_message_bytes = 1 << 30,
        .faults.count = -1,
        .stop_on_signal = desc->stop_on_signal,
    };
    if (desc->threads < 0 || desc->threads > SLV_MAX_THREADS || desc->device > SLV_DEVICE_HYBRID)
        slv_fail(rt, SLV_BAD_INPUT, "slv_start: threads %d or device %d is out of range",
                 desc->threads, (int)desc->device);

    read_runtime_flags(rt, desc);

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
                 {files->fields != NULL, "--output-fields"},
                 {files->probes[0] != NULL, "--probe"},
                 {files->slices[0] != NULL, "--slice"},
                 {files->coarsen[0] > 0, "--coarsen"},
                 {files->extract_every > 0, "--extract-every"},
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
