#include "runtime/profile/trace.h"

#include "runtime/runtime.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <string.h>

/* Ranks send their text to rank 0 in turn, a page at a time. An empty page is a rank's last. */
enum {
    PAGE_BYTES = 64 << 10,
    TRACE_TAG = 0
};

typedef struct writer {
    slv_ledger *ledger;
    bool failed;
    size_t used;
    char page[PAGE_BYTES];
} writer;

static void flush(writer *w)
{
    const slv_runtime *rt = w->ledger->rt;
    if (rt->rank != 0)
        SLV_MPI(MPI_Ssend(w->page, (int)w->used, MPI_CHAR, 0, TRACE_TAG, rt->comm));
    else if (w->ledger->trace)
        (void)fwrite(w->page, 1, w->used, w->ledger->trace); /* ferror tells at the end */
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

static void put_slice(writer *w, const slv_slice *slice)
{
    const int rank = w->ledger->rt->rank;
    const double start = 1e6 * (slice->start - w->ledger->epoch);
    const double length = round(1e9 * (slice->end - slice->start)) / 1e3;
    const char *category = slv_activity_name(slice->account->activity);
    /* JSON cannot hold a name that is not UTF-8. */
    json_t *name = json_string(slice->account->name);
    put(w,
        json_pack("{ss so ss si si sf sf}", "ph", "X", "name", name ? name : json_string(category),
                  "cat", category, "pid", rank, "tid", slice->track, "ts", round(1e3 * start) / 1e3,
                  "dur", length),
        false);

    const slv_flow flow = slice->flow;
    if (!flow.execution)
        return;
    json_t *id = json_sprintf("%d-%d-%" PRId64 "-%d", flow.sent ? rank : flow.peer,
                              flow.sent ? flow.peer : rank, flow.execution, flow.tag);
    put(w,
        json_pack("{ss ss ss ss so si si sf}", "ph", flow.sent ? "s" : "f", "bp", "e", "name",
                  "message", "cat", "message", "id", id, "pid", rank, "tid", slice->track, "ts",
                  round(1e3 * start + (flow.sent ? 1 : 1e3 * length - 1)) / 1e3),
        false);
}

static void put_own_events(writer *w)
{
    const slv_ledger *ledger = w->ledger;
    name_track(w, "process_name", 0, "rank", ledger->rt->rank);
    for (int worker = 0; worker < ledger->gpu_lane; worker++)
        name_track(w, "thread_name", worker, "worker", worker);
    int streams = 0;
    for (int lane = 0; lane <= ledger->gpu_lane; lane++) {
        for (int n = 0; n < ledger->lanes[lane].slice_count; n++) {
            const slv_slice *slice = &ledger->lanes[lane].slices[n];
            for (; ledger->gpu_lane + streams <= slice->track; streams++)
                name_track(w, "thread_name", ledger->gpu_lane + streams, "GPU stream", streams);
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

void slv_write_trace(slv_ledger *ledger)
{
    slv_runtime *rt = ledger->rt;
    int64_t dropped = 0;
    for (int lane = 0; lane <= ledger->gpu_lane; lane++)
        dropped += ledger->lanes[lane].dropped;
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &dropped, 1, MPI_INT64_T, MPI_SUM, rt->comm));

    writer w = {.ledger = ledger};
    const char head[] = "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n";
    if (rt->rank == 0)
        append(head, sizeof head - 1, &w);
    put_own_events(&w);
    if (rt->rank != 0)
        flush(&w);
    for (int rank = 1; rank < rt->ranks && rt->rank == 0; rank++)
        copy_pages_from(&w, rank);
    if (w.failed)
        slv_fail(rt, SLV_NO_MEMORY, "--trace: rank %d has no memory to write its events", rt->rank);
    if (!ledger->trace)
        return;

    const bool written = fputs("\n]}\n", ledger->trace) >= 0 && !ferror(ledger->trace);
    if (fclose(ledger->trace) || !written)
        slv_fail(rt, SLV_SYSTEM_FAILED, "--trace: cannot write \"%s\": %s", rt->options.trace_file,
                 strerror(errno));
    else if (dropped > 0)
        slv_tell(rt, "note",
                 "the trace holds the start of the run; %" PRId64 " later events did not fit",
                 dropped);
}
