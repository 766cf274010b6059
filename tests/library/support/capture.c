#include "support/capture.h"

#include "support/harness.h"

#include <string.h>
#include <unistd.h>

static FILE *captured;
static FILE *store;
static int original;

void begin_capture(FILE *stream)
{
    fflush(stream);
    captured = stream;
    store = tmpfile();
    original = dup(fileno(stream));
    assert_true(store && original >= 0 && dup2(fileno(store), fileno(stream)) >= 0);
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

const char *contents_of(FILE *file)
{
    static char text[1 << 16];
    rewind(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    return text;
}

int count_in(const char *text, const char *phrase)
{
    int count = 0;
    for (const char *at = strstr(text, phrase); at; at = strstr(at + 1, phrase))
        count++;
    return count;
}
