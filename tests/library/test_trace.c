/* --trace writes a timeline that viewers can read. */
#include "support/capture.h"
#include "support/harness.h"
#include "support/models.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    STEPS = 6,
    MOST_TRACE_BYTES = 32 << 20
};

#define ODD_NAME "say \"hi\"\n\\ </script>"

static const char *text_of(const json_t *event, const char *key)
{
    const char *text = json_string_value(json_object_get(event, key));
    return text ? text : "";
}

static double number_of(const json_t *event, const char *key)
{
    assert_true(json_is_number(json_object_get(event, key)));
    return json_number_value(json_object_get(event, key));
}

static bool is_phase(const json_t *event, const char *phase)
{
    return strcmp(text_of(event, "ph"), phase) == 0;
}

static bool share_a_track(const json_t *a, const json_t *b)
{
    return number_of(a, "pid") == number_of(b, "pid") && number_of(a, "tid") == number_of(b, "tid");
}

static int count_events(const json_t *events, const char *key, const char *value)
{
    int count = 0;
    for (size_t n = 0; n < json_array_size(events); n++) {
        const json_t *event = json_array_get(events, n);
        count += strcmp(text_of(event, key), value) == 0 ||
                 strcmp(text_of(json_object_get(event, "args"), key), value) == 0;
    }
    return count;
}

static void assert_on_a_named_track(const json_t *events, const json_t *slice)
{
    int names = 0;
    for (size_t n = 0; n < json_array_size(events); n++) {
        const json_t *other = json_array_get(events, n);
        names += strcmp(text_of(other, "name"), "thread_name") == 0 && share_a_track(slice, other);
    }
    assert_int_equal(names, 1);
    assert_true(number_of(slice, "ts") >= 0 && number_of(slice, "dur") >= 0);
}

static long long nanoseconds_of(const json_t *event, const char *key)
{
    return llround(1e3 * number_of(event, key));
}

/* Perfetto drops a slice that begins within the one before it, and ends outside. */
static void assert_overlaps_none(const json_t *events, const json_t *slice)
{
    const long long start = nanoseconds_of(slice, "ts");
    for (size_t n = 0; n < json_array_size(events); n++) {
        const json_t *other = json_array_get(events, n);
        if (is_phase(other, "X") && share_a_track(slice, other) &&
            nanoseconds_of(other, "ts") < start)
            assert_true(nanoseconds_of(other, "ts") + nanoseconds_of(other, "dur") <= start);
    }
}

/* Perfetto reads an arrow's id as 64 bits in hexadecimal, hangs its ends on the slices around them,
 * and drops one that ends before it starts. */
static void assert_joined(const json_t *events, const json_t *end)
{
    int partners = 0;
    bool in_a_slice = false;
    const double time = number_of(end, "ts");
    const char *id = text_of(end, "id");
    assert_in_range(strlen(id), 1, 16);
    assert_int_equal(strspn(id, "0123456789abcdef"), strlen(id));
    for (size_t n = 0; n < json_array_size(events); n++) {
        const json_t *other = json_array_get(events, n);
        partners += is_phase(other, is_phase(end, "s") ? "f" : "s") &&
                    strcmp(text_of(other, "id"), id) == 0 &&
                    (number_of(other, "ts") > time) == is_phase(end, "s") &&
                    number_of(other, "pid") != number_of(end, "pid");
        in_a_slice = in_a_slice || (is_phase(other, "X") && share_a_track(end, other) &&
                                    number_of(other, "ts") <= time &&
                                    time <= number_of(other, "ts") + number_of(other, "dur"));
    }
    assert_int_equal(partners, 1);
    assert_true(in_a_slice);
}

static void check_events(const json_t *events)
{
    for (size_t n = 0; n < json_array_size(events); n++) {
        const json_t *event = json_array_get(events, n);
        if (is_phase(event, "X")) {
            assert_on_a_named_track(events, event);
            assert_overlaps_none(events, event);
        } else if (!is_phase(event, "M")) {
            assert_joined(events, event);
        }
    }
    assert_int_equal(count_events(events, "name", "process_name"), here.ranks);
    assert_int_equal(count_events(events, "name", "rank 0"), 1);
    assert_int_equal(count_events(events, "name", "worker 1"), here.ranks);
    assert_int_equal(count_events(events, "name", "GPU stream 0"),
                     here.device == CPU ? 0 : here.ranks);
    assert_int_equal(count_events(events, "ph", "s"), STEPS * 2 * (here.ranks - 1));
    assert_true(count_events(events, "name", ODD_NAME) >= STEPS * here.ranks);
}

static slv_runtime *start_tracing(char path[], size_t size)
{
    snprintf(path, size, "trace-XXXXXX");
    if (here.rank == 0)
        assert_int_equal(close(mkstemp(path)), 0);
    return start_formatted("--threads 2 --trace %s", path);
}

static json_t *take_trace(const char *path)
{
    json_error_t error;
    json_t *trace = json_load_file(path, JSON_REJECT_DUPLICATES, &error);
    unlink(path);
    if (!trace)
        fail_msg("the trace is not JSON at line %d: %s", error.line, error.text);
    return trace;
}

static const slv_grid_desc column = {{4, 4, 48}, .patch = {4, 4, 4}};

static void a_trace_has_every_rank_track_and_message(void)
{
    char path[32];
    const heat h = make_heat(start_tracing(path, sizeof path), &column, 1);
    const char *const names[] = {ODD_NAME, "not UTF-8: \xff"};
    for (int n = 0; n < SLV_LENGTH(names); n++)
        ADD(h.step, .name = names[n], .function = do_nothing, .gpu_function = do_nothing,
            .any_box = true, .replayable = true, .uses = {slv_modifies(h.u)});
    RUN(h.step, .max_steps = STEPS);
    finish(h.rt);
    if (here.rank > 0)
        return;
    json_t *trace = take_trace(path);
    check_events(json_object_get(trace, "traceEvents"));
    json_decref(trace);
}

static void a_run_that_failed_leaves_a_trace(void)
{
    char path[32];
    const heat h = make_heat(start_tracing(path, sizeof path), &column, 1);
    slv_run_once(h.step);
    if (here.rank == 1)
        slv_fail(h.rt, SLV_TASK_FAILED, "too bad");
    assert_int_equal(count_in(finish_capturing(h.rt, stderr, 1), "too bad"), here.rank == 0);
    if (here.rank > 0)
        return;
    json_t *trace = take_trace(path);
    assert_true(count_events(json_object_get(trace, "traceEvents"), "name", "diffuse") >= 2);
    json_decref(trace);
}

static void the_trace_of_a_long_run_is_bounded(void)
{
    char path[32];
    const heat h =
        make_heat(start_tracing(path, sizeof path), &(slv_grid_desc){.cells = {1, 1, 1}}, 1);
    RUN(h.step, .max_steps = 100000);
    assert_contains(finish_capturing(h.rt, stderr, 0), "later events did not fit");
    struct stat file;
    assert_int_equal(stat(path, &file), 0);
    unlink(path);
    assert_true(file.st_size > 0 && file.st_size < MOST_TRACE_BYTES);
}

static void a_trace_that_cannot_be_written_is_refused_at_the_start(void)
{
    assert_start_fails(start("--trace no-such-folder/trace.json"), SLV_SYSTEM_FAILED,
                       "--trace: cannot write no-such-folder/trace.json: No such file");
}

SUITE(trace) = {
    TEST(a_trace_has_every_rank_track_and_message, 1, BOTH),
    TEST(a_trace_has_every_rank_track_and_message, 3, BOTH),
    TEST(a_run_that_failed_leaves_a_trace, 2, CPU),
    TEST(the_trace_of_a_long_run_is_bounded, 1, CPU),
    TEST(a_trace_that_cannot_be_written_is_refused_at_the_start, 2, CPU),
    {0},
};
