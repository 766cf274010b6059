/* How much of a non-blocking collective's time computation can hide. See bench/README.md. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "collectives/by_nccl.h"
#include "collectives/timeline.h"

enum {
    KINDS = SLV_COLLECTIVE_ALL_REDUCE + 1,
    EVERY_KIND = KINDS
};

enum {
    BY_BOTH = BY_NCCL + 1 /* MPI and Selvedge */
};

enum {
    ON_CPU,
    ON_GPU,
    ON_BOTH
};

static const char *const kind_names[KINDS] = {"barrier",    "broadcast",  "gather",    "scatter",
                                              "all-gather", "all-to-all", "all-reduce"};

typedef struct settings {
    int collective;
    int by;
    int on_device;
    int64_t min_bytes;
    int64_t max_bytes;
    int64_t factor;
    int64_t tests;
    int compute;
    int64_t size;
    int64_t intensity;
    int copy;
    int64_t copy_bytes;
    int64_t milliseconds;
    const char *csv_path;
} settings;

typedef struct session {
    slv_runtime *rt;
    settings asked;
    work between;
    FILE *csv; /* on the first rank, if it is wanted */
    char library[64];
    char conditions[256]; /* the settings, as columns */
} session;

static slv_runtime *start_runtime(int argc, char **argv, settings *asked)
{
    const double most = 1 << 30;
    const slv_flag flags[] = {
        {"collective", "barrier|broadcast|gather|scatter|all-gather|all-to-all|all-reduce|every",
         "which to time (default: every)", .choice = &asked->collective},
        {"by", "mpi|selvedge|nccl|both", "whose (default: both MPI and Selvedge)",
         .choice = &asked->by},
        {"buffers", "host|device", "where the data is (default: host)",
         .choice = &asked->on_device},
        {"min-bytes", "N", "the first block (default: 1)", .integer = &asked->min_bytes, .min = 1,
         .max = most},
        {"max-bytes", "N", "the largest block (default: 4194304)", .integer = &asked->max_bytes,
         .min = 1, .max = most},
        {"factor", "N", "from one size to the next (default: 4)", .integer = &asked->factor,
         .min = 2, .max = most},
        {"tests", "N", "calls of MPI_Test or slv_collective_test meanwhile (default: 0)",
         .integer = &asked->tests, .max = 100000},
        {"compute", "cpu|gpu|both", "where the computation runs (default: cpu)",
         .choice = &asked->compute},
        {"size", "N", "doubles in the array that it goes over (default: 65536)",
         .integer = &asked->size, .min = 1, .max = most},
        {"intensity", "N", "multiply-adds for each double that it loads (default: 4)",
         .integer = &asked->intensity, .min = 1, .max = 100000},
        {"copy", "none|to-device|to-host", "an unrelated copy alongside (default: none)",
         .choice = &asked->copy},
        {"copy-bytes", "N", "its length (default: 4194304)", .integer = &asked->copy_bytes,
         .min = 1, .max = most},
        {"milliseconds", "N", "to spend on each row (default: 30)", .integer = &asked->milliseconds,
         .min = 1, .max = 1e6},
        {"csv", "FILE", "also write the rows there, for bench/plot-overlap",
         .text = &asked->csv_path},
        {0},
    };
    return slv_start(&(slv_runtime_desc){.argc = argc, .argv = argv, .flags = flags, .threads = 1});
}

/* Why MPI's own collective is not run, or NULL. */
static const char *why_not_by_mpi(const session *s, int kind)
{
    if (!s->asked.on_device || kind == SLV_COLLECTIVE_BARRIER)
        return NULL;
    if (strcmp(slv_runtime_describe(s->rt).gpu_messages, "direct") != 0)
        return "it needs --gpu-messages direct";
    if (kind == SLV_COLLECTIVE_ALL_REDUCE && (s->asked.by != BY_MPI || s->asked.collective != kind))
        return "on device memory it crashes some libraries; try --by mpi --collective all-reduce";
    return NULL;
}

/* The first words of its version, such as "Open MPI v4.1.4". None needs quoting in a CSV file. */
static void name_library(char *name, size_t size)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    CHECK_MPI(MPI_Get_library_version(version, &length));
    size_t used = 0;
    for (const char *at = version; !strchr(",\n", *at) && used + 1 < size; at++) {
        if (strncmp(at, "Version:", strlen("Version:")) == 0)
            at += strlen("Version:") - 1;
        else if (isalnum((unsigned char)*at) || *at == '.')
            name[used++] = *at;
        else if (used > 0 && name[used - 1] != ' ')
            name[used++] = ' ';
    }
    name[used] = '\0';
}

static void begin_report(session *s)
{
    static const char *const places[] = {"cpu", "gpu", "both"};
    static const char *const copies[] = {"none", "to-device", "to-host"};
    const settings *asked = &s->asked;
    const slv_runtime_info info = slv_runtime_describe(s->rt);
    const char *buffers = asked->on_device ? "device" : "host";
    const slv_report_desc report = {asked->csv_path, "--csv", "library,ranks,buffers,"};
    if (asked->csv_path && !(s->csv = slv_report_open(s->rt, &report)))
        return;
    name_library(s->library, sizeof s->library);
    snprintf(s->conditions, sizeof s->conditions, "%s,%d,%s,%s,%d,%s,%d,%d,%s,%d", s->library,
             info.ranks, buffers, asked->on_device ? info.gpu_messages : "", (int)asked->tests,
             places[asked->compute], (int)asked->size, (int)asked->intensity, copies[asked->copy],
             asked->copy ? (int)asked->copy_bytes : 0);
    if (s->csv)
        fputs(
            "library,ranks,buffers,gpu_messages,tests,compute_on,size,intensity,copy,copy_bytes,"
            "collective,by,bytes,pure_us,overall_us,compute_us,start_us,test_us,wait_us,overlap\n",
            s->csv);
    printf("%s, %d ranks, %s buffers, %d tests, computation on: %s, copy: %s%s%s\n\n", s->library,
           info.ranks, buffers, (int)asked->tests, places[asked->compute], copies[asked->copy],
           info.gpu_name[0] ? ", GPU: " : "", info.gpu_name);
    printf("%-10s %-8s %10s %10s %10s %10s %10s %10s %10s %8s\n", "collective", "by", "bytes",
           "pure us", "overall", "compute", "start", "test", "wait", "overlap");
}

static void measure_row(session *s, int kind, int bytes, contender by)
{
    subject it = {(slv_collective_kind)kind, kind_names[kind], bytes, s->asked.on_device, .by = by};
    subject_open(&it, s->rt);
    const timeline t = time_overlap(&it, &s->between, 1e-3 * (double)s->asked.milliseconds);
    subject_close(&it);
    if (ranks_mine() != 0)
        return;
    const char *whose = name_of_contender(by);
    printf("%-10s %-8s %10d %10.2f %10.2f %10.2f %10.2f %10.2f %10.2f %7.0f%%\n", it.name, whose,
           bytes, 1e6 * t.pure, 1e6 * t.overall, 1e6 * t.compute, 1e6 * t.start, 1e6 * t.test,
           1e6 * t.wait, 100 * overlap_of(t));
    if (s->csv)
        fprintf(s->csv, "%s,%s,%s,%d,%.3f,%.3f,%.3f,%.3f,%.3f,%.3f,%.4f\n", s->conditions, it.name,
                whose, bytes, 1e6 * t.pure, 1e6 * t.overall, 1e6 * t.compute, 1e6 * t.start,
                1e6 * t.test, 1e6 * t.wait, overlap_of(t));
    /* The library under test may crash in the next row. */
    if (fflush(NULL))
        bench_die("cannot write the results: %s", strerror(errno));
}

/* Says so if the contender other than Selvedge cannot make this collective. */
static bool skips_peer(session *s, int kind)
{
    const settings *asked = &s->asked;
    const char *why_not =
        asked->by == BY_MPI || asked->by == BY_BOTH ? why_not_by_mpi(s, kind) : NULL;
    if (asked->by == BY_NCCL && kind == SLV_COLLECTIVE_BARRIER)
        why_not = "it has none";
    if (why_not && ranks_mine() == 0)
        printf("%-10s %-8s skipped: %s\n", kind_names[kind], asked->by == BY_NCCL ? "nccl" : "mpi",
               why_not);
    return why_not != NULL;
}

static void measure_kind(session *s, int kind)
{
    const settings *asked = &s->asked;
    const bool has_peer = !skips_peer(s, kind) && asked->by != BY_SELVEDGE;
    for (int64_t size = asked->min_bytes; size <= asked->max_bytes; size *= asked->factor) {
        const int bytes = kind == SLV_COLLECTIVE_BARRIER      ? 0
                          : kind == SLV_COLLECTIVE_ALL_REDUCE ? (int)(size - size % sizeof(int))
                                                              : (int)size;
        if (bytes == 0 && kind == SLV_COLLECTIVE_ALL_REDUCE)
            continue;
        if (has_peer)
            measure_row(s, kind, bytes, asked->by == BY_NCCL ? BY_NCCL : BY_MPI);
        if (asked->by == BY_SELVEDGE || asked->by == BY_BOTH)
            measure_row(s, kind, bytes, BY_SELVEDGE);
        if (kind == SLV_COLLECTIVE_BARRIER)
            return;
    }
}

static void measure(session *s)
{
    const settings *asked = &s->asked;
    s->between = (work){.on_cpu = asked->compute != ON_GPU,
                        .on_gpu = asked->compute != ON_CPU,
                        .size = asked->size,
                        .intensity = (int)asked->intensity,
                        .slices = (int)asked->tests + 1,
                        .copy = (copy_direction)asked->copy,
                        .copy_bytes = asked->copy_bytes};
    work_open(&s->between);
    if (asked->by == BY_NCCL)
        nccl_open();
    for (int kind = 0; kind < KINDS; kind++)
        if (asked->collective == EVERY_KIND || asked->collective == kind)
            measure_kind(s, kind);
    if (asked->by == BY_NCCL)
        nccl_close();
    work_close(&s->between);
}

int main(int argc, char **argv)
{
    session s = {.asked = {.collective = EVERY_KIND,
                           .by = BY_BOTH,
                           .min_bytes = 1,
                           .max_bytes = 4 << 20,
                           .factor = 4,
                           .size = 1 << 16,
                           .intensity = 4,
                           .copy_bytes = 4 << 20,
                           .milliseconds = 30}};
    s.rt = start_runtime(argc, argv, &s.asked);
    const slv_runtime_info info = slv_runtime_describe(s.rt);
    if (!info.gpu_name[0] && (s.asked.on_device || s.asked.compute != ON_CPU || s.asked.copy))
        slv_fail(
            s.rt, SLV_BAD_INPUT,
            "--buffers device, --compute gpu or both, and --copy need a GPU, and none is in use");
    if (s.asked.by == BY_NCCL && !s.asked.on_device)
        slv_fail(s.rt, SLV_BAD_INPUT, "--by nccl needs --buffers device");
    if (s.asked.min_bytes > s.asked.max_bytes)
        slv_fail(s.rt, SLV_BAD_INPUT, "--min-bytes %d is above --max-bytes %d",
                 (int)s.asked.min_bytes, (int)s.asked.max_bytes);
    if (info.rank == 0 && !slv_failure(s.rt))
        begin_report(&s);
    if (!slv_agree(s.rt))
        measure(&s);
    if (s.csv && fclose(s.csv))
        slv_fail(s.rt, SLV_SYSTEM_FAILED, "--csv: cannot write \"%s\"", s.asked.csv_path);
    return slv_finish(s.rt);
}
