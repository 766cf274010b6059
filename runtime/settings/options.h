/* The runtime's own settings, from the descriptor, the environment, files and the command line. */
#ifndef SLV_RUNTIME_SETTINGS_OPTIONS_H
#define SLV_RUNTIME_SETTINGS_OPTIONS_H

#include <selvedge/runtime.h>

enum {
    SLV_MAX_THREADS = 1024
};

enum {
    SLV_MESSAGES_AUTO,
    SLV_MESSAGES_DIRECT,
    SLV_MESSAGES_STAGED,
    SLV_MESSAGES_NCCL
};

enum {
    SLV_PROTECT_OFF,
    SLV_PROTECT_PARTIAL,
    SLV_PROTECT_FULL
};

/* In the order of --scatter's choices. */
typedef enum slv_strategy {
    SLV_BY_TRIAL,
    SLV_BY_PRIVATE_COPIES,
    SLV_BY_ATOMICS,
    SLV_BY_LOCKS,
    SLV_BY_TRANSACTIONS,
    SLV_STRATEGIES
} slv_strategy;

const char *slv_strategy_name(slv_strategy strategy);

/* In the order of --fuse's choices. The last two say how wide the margins of a tile may be. */
typedef enum slv_fusion_kind {
    SLV_FUSE_AUTO,
    SLV_FUSE_OFF,
    SLV_FUSE_NARROW,
    SLV_FUSE_WIDE
} slv_fusion_kind;

typedef struct slv_fault_options {
    int64_t count;
    int64_t tries;
    const char *task;
} slv_fault_options;

/* Unless `passes` is 0, steps are skewed wherever that is allowed, whether or not it pays. */
typedef struct slv_skew_options {
    int off;
    int64_t passes;
    int tile[3];
} slv_skew_options;

enum {
    SLV_MAX_PROBE_FLAGS = 16,
    SLV_MAX_SLICE_FLAGS = 8
};

/* Zero means not given. */
typedef struct slv_file_options {
    const char *output;
    int64_t output_every;
    const char *fields;
    const char *probes[SLV_MAX_PROBE_FLAGS];
    const char *slices[SLV_MAX_SLICE_FLAGS];
    int coarsen[3];
    int64_t extract_every;
    int64_t history_every;
    bool no_output;
    bool overwrite;
    int64_t checkpoint_every;
    int64_t checkpoints_kept;
    const char *restart;
    bool allow_changes;
    double max_wall_time;
    int64_t compression;
    const char *io_hints;
} slv_file_options;

typedef struct slv_options {
    const char *program;
    const struct slv_config_record *record; /* of what was given, for slv_config_text */
    int64_t threads;                        /* 0 for this rank's share of the cores */
    int device;                             /* an slv_device_choice */
    int gpu_messages;
    bool loopback;
    int scatter;       /* an slv_strategy */
    int fuse;          /* an slv_fusion_kind */
    const char *cache; /* NULL if there is no folder for it */
    slv_skew_options skew;
    int64_t max_message_bytes;
    int tree_shape; /* an slv_shape */
    int64_t tree_radix;
    int64_t balance_every;
    const char *graph_file;
    bool graph_ops;
    bool profile;
    const char *trace_file;
    bool check;
    bool reproducible;
    int protect;
    slv_fault_options faults;
    int64_t seed;
    double stall_seconds;
    double trial_seconds;
    int64_t dry_ranks; /* 0 unless it is a dry run */
    int64_t dry_rank;
    slv_file_options files;
    bool stop_on_signal;
} slv_options;

/* Fills rt->options and the targets of the program's flags, or records a failure. Collective. */
void slv_options_parse(slv_runtime *rt, const slv_runtime_desc *desc);

/* A flag that was given and that only slv_run heeds, such as "--output"; or NULL. */
const char *slv_flag_for_runs(const slv_file_options *files);

/* Records a failure if there is such a flag, and the program has ended without a run. */
void slv_refuse_unused_file_flags(slv_runtime *rt);

#endif
