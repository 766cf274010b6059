#include "runtime/profile/trace.h"

#include "runtime/runtime.h"

#include <inttypes.h>
#include <jansson.h>
#include <limits.h>
#include <string.h>

#define OPENING "{\"displayTimeUnit\":\"ns\",\"traceEvents\":"

/* Ranks send their text to rank 0 in turn, a page at a time. An empty page is a rank's last. */
enum {
    PAGE_BYTES = 64 << 10,
    TRACE_TAG = 0
};

/* Keeps an arrow's end within its slice, however a viewer rounds the times. */
#define ARROW_INSET_NS 4

typedef struct writer {
    slv_ledger *ledger;
    FILE *file; /* on rank 0, unless there is nothing to write to */
    bool failed;
    size_t used;
    char page[PAGE_BYTES];
} writer;

static void flush(writer *w)
{
    const slv_runtime *rt = w->ledger->rt;
    if (rt->rank != 0)
        SLV_MPI(MPI_Ssend(w->page, (int)w->used, MPI_CHAR, 0, TRACE_TAG, rt->comm));
    else if (w->file)
        (void)fwrite(w->page, 1, w->used, w->file); /* ferror tells at the end */
    w->used = 0;
}

static int append(const char *text, size_t size, void *context)
{
    writer *w = context;
    for (size_t n = 0; n < size; n++) {
        if (w->used == PAGE_BYTES)
            flush(w);
        w->page[w->used++] = text[n];
    }
    return 0;
}

/* Takes over `event`. It goes after a comma, unless it is the file's first. */
static void put(writer *w, json_t *event, bool first)
{
    if (event && !first)
        append(",\n", 2, w);
    w->failed =
        json_dump_callback(event, append, w, JSON_COMPACT | JSON_REAL_PRECISION(13)) || w->failed;
    json_decref(event);
}

static void name_track(writer *w, const char *kind, int track, const char *name, int number)
{
    const int rank = w->ledger->rt->rank;
    put(w,
        json_pack("{ss ss si si s{so}}", "ph", "M", "name", kind, "pid", rank, "tid", track, "args",
                  "name", json_sprintf("%s %d", name, number)),
        rank == 0 && strcmp(kind, "process_name") == 0);
}

/* Perfetto takes a text only as 64 bits in hexadecimal, and JavaScript would round a number. */
static json_t *id_of(const slv_runtime *rt, slv_flow flow)
{
    const uint64_t ranks = (uint64_t)rt->ranks;
    const uint64_t from = (uint64_t)(flow.sent ? rt->rank : flow.peer);
    const uint64_t to = (uint64_t)(flow.sent ? flow.peer : rt->rank);
    const uint64_t exchange = (uint64_t)flow.execution * (SHRT_MAX + 1) + (uint64_t)flow.tag;
    return json_sprintf("%" PRIx64, (exchange * ranks + from) * ranks + to);
}

/* Both ends are rounded, and not the length: Perfetto drops a slice that overlaps the one before,
 * and hangs an arrow's end on the slice around it. */
static void put_slice(writer *w, const slv_slice *slice)
{
    const slv_runtime *rt = w->ledger->rt;
    const double start = round(1e9 * (slice->start - w->ledger->epoch));
    const double end = round(1e9 * (slice->end - w->ledger->epoch));
    const char *category = slv_activity_name(slice->account->activity);
    /* JSON cannot hold a name that is not UTF-8. */
    json_t *name = json_string(slice->account->name);
    put(w,
        json_pack("{ss so ss si si sf sf}", "ph", "X", "name", name ? name : json_string(category),
                  "cat", category, "pid", rt->rank, "tid", slice->track, "ts", start / 1e3, "dur",
                  (end - start) / 1e3),
        false);

    const slv_flow flow = slice->flow;
    if (!flow.execution)
        return;
    const double inset = fmin(ARROW_INSET_NS, floor((end - start) / 2));
    put(w,
        json_pack("{ss ss ss ss so si si sf}", "ph", flow.sent ? "s" : "f", "bp", "e", "name",
                  "message", "cat", "message", "id", id_of(rt, flow), "pid", rt->rank, "tid",
                  slice->track, "ts", (flow.sent ? start + inset : end - inset) / 1e3),
        false);
}

static void put_own_events(writer *w)
{
    const slv_ledger *ledger = w->ledger;
    name_track(w, "process_name", 0, "rank", ledger->rt->rank);
    for (int worker = 0; worker < ledger->gpu_timeline; worker++)
        name_track(w, "thread_name", worker, "worker", worker);
    int streams = 0;
    for (int timeline = 0; timeline <= ledger->gpu_timeline; timeline++) {
        for (int n = 0; n < ledger->timelines[timeline].slice_count; n++) {
            const slv_slice *slice = &ledger->timelines[timeline].slices[n];
            for (; ledger->gpu_timeline + streams <= slice->track; streams++)
                name_track(w, "thread_name", ledger->gpu_timeline + streams, "GPU stream", streams);
            put_slice(w, slice);
        }
    }
    if (w->used > 0)
        flush(w);
}

static void copy_pages_from(writer *w, int rank)
{
    for (int size = 1; size > 0;) {
        MPI_Status status;
        SLV_MPI(
            MPI_Recv(w->page, PAGE_BYTES, MPI_CHAR, rank, TRACE_TAG, w->ledger->rt->comm, &status));
        SLV_MPI(MPI_Get_count(&status, MPI_CHAR, &size));
        w->used = (size_t)size;
        flush(w);
    }
}

static slv_report_desc report_of(const slv_runtime *rt)
{
    return (slv_report_desc){rt->options.trace_file, "--trace", OPENING};
}

void slv_check_trace(slv_runtime *rt)
{
    const slv_report_desc report = report_of(rt);
    if (rt->rank == 0)
        slv_report_check(rt, &report);
}

void slv_write_trace(slv_ledger *ledger)
{
    slv_runtime *rt = ledger->rt;
    int64_t dropped = 0;
    for (int timeline = 0; timeline <= ledger->gpu_timeline; timeline++)
        dropped += ledger->timelines[timeline].dropped;
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &dropped, 1, MPI_INT64_T, MPI_SUM, rt->comm));

    const slv_report_desc report = report_of(rt);
    writer w = {.ledger = ledger, .file = rt->rank == 0 ? slv_report_open(rt, &report) : NULL};
    const char head[] = OPENING "[\n";
    if (rt->rank == 0)
        append(head, sizeof head - 1, &w);
    put_own_events(&w);
    if (rt->rank != 0)
        flush(&w);
    for (int rank = 1; rank < rt->ranks && rt->rank == 0; rank++)
        copy_pages_from(&w, rank);
    if (w.failed)
        slv_fail(rt, SLV_NO_MEMORY, "--trace: rank %d has no memory to write its events", rt->rank);
    if (!w.file)
        return;

    fputs("\n]}\n", w.file);
    slv_report_close(rt, &report, w.file);
    if (dropped > 0)
        slv_tell(rt, "note",
                 "the trace holds the start of the run; %" PRId64 " later events did not fit",
                 dropped);
}
