#include "support/capture.h"

#include "support/harness.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static FILE *captured;
static FILE *store;
static int original;

static void redirect(FILE *stream, FILE *to)
{
    fflush(stream);
    captured = stream;
    store = to;
    original = dup(fileno(stream));
    assert_true(store && original >= 0 && dup2(fileno(store), fileno(stream)) >= 0);
}

void begin_capture(FILE *stream)
{
    redirect(stream, tmpfile());
}

void begin_shared_capture(FILE *stream)
{
    char path[] = "capture-XXXXXX";
    if (here.rank == 0)
        assert_int_equal(close(mkstemp(path)), 0);
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, here.comm);
    redirect(stream, fopen(path, "a+"));
    MPI_Barrier(here.comm);
    if (here.rank == 0)
        unlink(path);
}

const char *captured_so_far(void)
{
    return contents_of(store);
}

const char *end_capture(void)
{
    fflush(captured);
    assert_true(dup2(original, fileno(captured)) >= 0);
    close(original);
    const char *text = contents_of(store);
    fclose(store);
    return text;
}

const char *finish_capturing(slv_runtime *rt, FILE *stream, int exit_status)
{
    begin_capture(stream);
    const int actual = slv_finish(rt);
    const char *printed = end_capture();
    assert_int_equal(actual, exit_status);
    return printed;
}

const char *contents_of(FILE *file)
{
    static char text[1 << 16];
    const ssize_t size = pread(fileno(file), text, sizeof text - 1, 0);
    text[size > 0 ? size : 0] = '\0';
    return text;
}

int count_in(const char *text, const char *phrase)
{
    int count = 0;
    for (const char *at = strstr(text, phrase); at; at = strstr(at + 1, phrase))
        count++;
    return count;
}
