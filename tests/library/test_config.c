/* The files of --config, and the settings that a runtime keeps for its output folder. */
#include "runtime/settings/config.h"
#include "support/folder.h"
#include "support/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct settings {
    bool quiet;
    int64_t steps;
    int cells[3];
    double end_time;
    int scheme;
    const char *title;
    const char *report;
    const char *rhs;
    const char *walls[3];
    const char *operand;
} settings;

static settings given;
static const char *folder;

static const slv_flag flags[] = {
    {"quiet", .on = &given.quiet},
    {"steps", "N", .integer = &given.steps, .min = 1},
    {"cells", "N[,N,N]", .triple = given.cells, .min = 1},
    {"end-time", "T", .real = &given.end_time},
    {"scheme", "euler|rk3", .choice = &given.scheme},
    {"title", "TEXT", .text = &given.title},
    {"report", "FILE", .text = &given.report, .unsaved = true},
    {"rhs", "FILE:FIELD", .text = &given.rhs, .reads_file = true},
    {"bc", "WALL=KIND", .text = given.walls, .repeats = 3},
    {0},
};

static slv_runtime *start_desc(slv_runtime_desc desc)
{
    given = (settings){0};
    desc.flags = flags;
    desc.operand = &given.operand;
    desc.threads = 1;
    desc.device = SLV_DEVICE_CPU;
    return slv_start(&desc);
}

/* Only rank 0 is told the file's true name. */
static slv_runtime *start_bytes(const char *bytes, size_t size, const char *arguments)
{
    char line[256];
    snprintf(line, sizeof line, "%s/in.yaml", folder);
    if (here.rank == 0) {
        FILE *file = fopen(line, "w");
        assert_non_null(file);
        assert_true(fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    }
    snprintf(line, sizeof line, "%s --config %s/in.yaml", arguments, here.rank ? "absent" : folder);
    return start_desc(command_line("program", line));
}

static slv_runtime *start_text(const char *text, const char *arguments)
{
    return start_bytes(text, strlen(text), arguments);
}

static void assert_usual(slv_runtime *rt)
{
    assert_fine(rt);
    assert_true(given.quiet);
    assert_memory_equal(given.cells, ((int[]){2, 3, 4}), sizeof given.cells);
    assert_exactly(given.end_time, 0.5);
    assert_string_equal(given.title, "a b");
    finish(rt);
}

static void files_are_read_as_people_save_them(void)
{
    static const char *const texts[] = {
        "quiet: true\ncells: 2,3,4\nend-time: 0.5\ntitle: a b\n",
        "\xef\xbb\xbfquiet: Yes\r\ncells: [2, 3, 4]\r\n\r\nend-time: 5e-1\r\ntitle: 'a b'",
        "# A run\n---\n--quiet: ON # hush\n--cells:\t2 3 4\nend_time : \"0.5\"\ntitle: a b  # c\n",
        "  quiet: 1\r  cells:\r  - 2\r  - 3\r  - 4\r  end-time: .5\r  title: \"a b\"\r",
        "{\"quiet\": true, \"cells\": [2, 3, 4], \"end-time\": 0.5, \"title\": \"a b\"}",
    };
    folder = make_folder("config");
    for (int n = 0; n < SLV_LENGTH(texts); n++)
        assert_usual(start_text(texts[n], ""));

    char wide[256] = "\xff\xfe";
    for (size_t n = 0; texts[0][n]; n++)
        wide[2 + 2 * n] = texts[0][n];
    assert_usual(start_bytes(wide, 2 + 2 * strlen(texts[0]), ""));
    finish(start_text("# nothing\n", ""));
    remove_folder(folder);
}

static void mistakes_are_named_with_their_lines(void)
{
    static const char *const cases[][2] = {
        {"steps: 1\n\nend-tmie: 2", "in.yaml:3: unknown key end-tmie; did you mean end-time?"},
        {"Threads: 2", "did you mean threads?"},
        {"help: true", "in.yaml:1: unknown key help; see --help-all"},
        {"steps: 1\nend-time: 0,5",
         "in.yaml:2: end-time takes a number of at least 0, not \"0,5\"; "
         "write numbers without commas"},
        {"end-time: 1e−3", "not ASCII"},
        {"end-time: 1\nend_time: 2", "in.yaml:2: end-time was already given on line 1"},
        {"bc: a\nbc: b", "as one list"},
        {"bc: [a, b, c, d]", "bc takes at most 3 values"},
        {"bc: []", "bc needs a value"},
        {"cells: [1, 2]", "in.yaml:1: cells takes N or N,N,N"},
        {"cells: [[1]]", "cells takes no list"},
        {"steps: [1]", "steps takes no list"},
        {"quiet:\nsteps: 1", "in.yaml:1: quiet needs a value"},
        {"title: null", "title needs a value"},
        {"title: “a b”", "typographic quotes"},
        {"title: ~/runs", "only a shell expands"},
        {"title: a\n  steps 3", "in.yaml:1: title goes on in an indented line"},
        {"title: \"a\\0b\"", "null character"},
        {"title: &a b", "put it in quotes"},
        {"title: !a b", "put it in quotes"},
        {"title: \"a\nsteps: 1\n", "in.yaml:1: found unexpected end of stream"},
        {"output:\n  every: 3", "output takes a value, and not further keys"},
        {"# c\nsteps = 3\nquiet = 1", "in.yaml:2: write one \"key: value\" on each line"},
        {"steps: 3\nquiet:1\ntitle: a", "in.yaml:2: could not find expected ':'"},
        {"steps: 3\n\tquiet: 1", "start no line with a tab"},
        {"steps: 3\n# 20 \xb0"
         "C\n",
         "in.yaml:2: invalid leading UTF-8 octet; save the file as plain text in UTF-8"},
        {"steps: 3\n---\nquiet: 1", "in.yaml:3: a second YAML document"},
        {"<Uintah_specification>", "looks like XML"},
        {"", "in.yaml is empty"},
        {"config: other.yaml", "cannot name another"},
        {"allow-changes: true", "--allow-changes needs --restart"},
    };
    folder = make_folder("config");
    for (int n = 0; n < SLV_LENGTH(cases); n++)
        assert_start_fails(start_text(cases[n][0], ""), SLV_BAD_INPUT, cases[n][1]);
    assert_start_fails(start_text("steps: 0", "--steps 1"), SLV_BAD_INPUT,
                       "in.yaml:1: steps takes");
    remove_folder(folder);

    assert_start_fails(start("--config absent"), SLV_BAD_INPUT, "cannot read absent: No such");
    assert_start_fails(start("--config ."), SLV_BAD_INPUT, "Is a directory");
    assert_start_fails(start("--config /dev/zero"), SLV_BAD_INPUT, "larger than 1 MiB");
    assert_start_fails(start(here.rank ? "--config a" : ""), SLV_BAD_INPUT, "but rank 0");
}

static void flags_override_files_and_those_the_environment(void)
{
    folder = make_folder("config");
    if (here.rank == 0)
        write_text_in(folder, "first.yaml", "steps: 1\nend-time: 1\nscheme: rk3\ntree-radix: 5\n");
    char arguments[128];
    snprintf(arguments, sizeof arguments,
             "--steps 3 --quiet=off --bc c b.ups --config %s/first.yaml", folder);
    setenv("SLV_SEED", "7", 1);
    setenv("SLV_TREE_RADIX", "7", 1);
    slv_runtime *rt =
        start_text("steps: 2\nend-time: 2\nquiet: on\nbc: [a, b]\ninput: a.ups\n", arguments);
    unsetenv("SLV_SEED");
    unsetenv("SLV_TREE_RADIX");
    assert_fine(rt);
    assert_true(rt->options.seed == 7 && rt->options.tree_radix == 5);
    assert_true(given.scheme == 1 && given.end_time == 2 && given.steps == 3 && !given.quiet);
    assert_string_equal(given.walls[0], "c");
    assert_null(given.walls[1]);
    assert_string_equal(given.operand, "b.ups");
    finish(rt);
    remove_folder(folder);
}

static void saved_text_stays_text(void)
{
    static char long_text[20000];
    for (size_t n = 0; n + 1 < sizeof long_text; n++)
        long_text[n] = n % 7 ? 'x' : ' ';
    static const char *const texts[] = {"a\nsteps: 9 # \"b\" \\n",
                                        " ~/$HOME\t'c' ",
                                        "null",
                                        "“Größe” \x1b\xc2\x85\xe2\x80\xa8",
                                        "caf\xe9",
                                        "!bytes 41",
                                        "[a, b]: &c",
                                        long_text};
    folder = make_folder("config");
    for (int n = 0; n < SLV_LENGTH(texts); n++) {
        const char *words[] = {"program",   "--title",    texts[n],   "--bc",   texts[n],
                               "--bc",      "y=periodic", "--report", texts[n], "--steps=1",
                               "--steps=2", "--quiet",    texts[n]};
        slv_runtime *first =
            start_desc((slv_runtime_desc){SLV_LENGTH(words), (char **)words, .comm = &here.comm});
        assert_fine(first);
        slv_runtime *again = start_text(slv_config_text(first, ""), "");
        assert_fine(again);
        assert_string_equal(given.title, texts[n]);
        assert_string_equal(given.walls[0], texts[n]);
        assert_string_equal(given.walls[1], "y=periodic");
        assert_string_equal(given.operand, texts[n]);
        assert_true(given.steps == 2 && given.quiet && !given.report);
        finish(again);
        finish(first);
    }
    remove_folder(folder);
}

static void inputs_are_found_where_the_run_started(void)
{
    folder = make_folder("config");
    write_text_in(folder, "f.h5", "");
    char text[256];
    snprintf(text, sizeof text, "started-in: %s\nrhs: f.h5:f\ntitle: f.h5\ninput: random", folder);
    slv_runtime *rt = start_text(text, "");
    snprintf(text, sizeof text, "%s/f.h5:f", folder);
    assert_string_equal(given.rhs, text);
    assert_string_equal(given.title, "f.h5");
    assert_string_equal(given.operand, "random");

    slv_runtime *in_same_folder = start_text(slv_config_text(rt, ""), "");
    assert_string_equal(given.rhs, text);
    finish(in_same_folder);
    finish(rt);
    remove_folder(folder);
}

SUITE(config) = {
    TEST(files_are_read_as_people_save_them, 2, CPU),
    TEST(mistakes_are_named_with_their_lines, 2, CPU),
    TEST(flags_override_files_and_those_the_environment, 2, CPU),
    TEST(saved_text_stays_text, 1, CPU),
    TEST(inputs_are_found_where_the_run_started, 1, CPU),
    {0},
};
