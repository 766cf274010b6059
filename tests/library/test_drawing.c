/* --graph writes what Graphviz can read. */
#include "support/capture.h"
#include "support/harness.h"
#include "support/models.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Every name must stay inside its quotes, so that only this is left outside them. */
static void assert_well_formed(const char *dot)
{
    int depth = 0;
    for (const char *at = dot; *at; at++) {
        if (*at == '"') {
            for (at++; *at != '"'; at += *at == '\\' ? 2 : 1)
                assert_true(*at && *at != '\n');
            assert_non_null(strchr("];", at[1]));
        }
        assert_null(strchr("<&\\", *at));
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        assert_true(depth >= 0);
    }
    assert_int_equal(depth, 0);
    assert_int_equal(strncmp(dot, "digraph ", 8), 0);
}

static const char *read_file(const char *path)
{
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    const char *text = contents_of(file);
    fclose(file);
    return text;
}

static void assert_graphviz_shows_names_as_text(const char *path)
{
#ifdef GRAPHVIZ
    char command[1024];
    snprintf(command, sizeof command, "'%s' -Tsvg -o %s.svg %s", GRAPHVIZ, path, path);
    assert_int_equal(system(command), 0); /* NOLINT(cert-env33-c): CMake found this program */
    snprintf(command, sizeof command, "%s.svg", path);
    const char *picture = read_file(command);
    unlink(command);
    assert_contains(picture, ">say &quot;hi&quot;]; &lt;b&gt; &amp;lt; \\N</text>");
#else
    (void)path;
#endif
}

static void the_drawing_shows_tasks_messages_and_loops(void)
{
    char flags[] = "--graph drawing-XXXXXX";
    char *path = strchr(flags, ' ') + 1;
    if (here.rank == 0)
        assert_int_equal(close(mkstemp(path)), 0);
    const heat h = make_heat(start(flags), &(slv_grid_desc){{8, 8, 8}, .patch = {4, 4, 4}}, 1);
    slv_var *odd = VARIABLE(h.grid, "a\"b\n\\");
    slv_graph *outer = slv_graph_create(h.rt, "out\"er}");
    REPEAT(outer, h.step, .max_passes = 2);
    ADD(outer, .name = "say \"hi\"]; <b> &lt; \\N", .kernel = &add_one, .cpu_only = true,
        .uses = {slv_reads_new(h.u, 0), slv_computes(odd)});
    ADD(outer, .kernel = &add_scalar, .cpu_only = true,
        .uses = {slv_modifies(h.u), slv_reads_scalar(h.change)});
    ADD(outer, .function = do_nothing, .uses = {slv_reads_new(odd, 0)});
    slv_run_once(outer);
    finish(h.rt);
    if (here.rank > 0)
        return;

    const char *dot = read_file(path);
    assert_well_formed(dot);
    static const char *const phrases[] = {"label=\"init\"",
                                          "label=\"repeat step\"",
                                          "label=\"diffuse",
                                          "label=\"send u",
                                          "label=\"receive u",
                                          "label=\"reduce change",
                                          "dashed, label=\"u\"",
                                          "out\\\"er}",
                                          "solid, label=\"a\\\"b \\\\\""};
    for (int n = 0; n < SLV_LENGTH(phrases); n++)
        assert_contains(dot, phrases[n]);
    assert_int_equal(strstr(dot, "on the GPU") != NULL, here.device != CPU);
    assert_graphviz_shows_names_as_text(path);
    unlink(path);
}

static void a_drawing_that_cannot_be_written_is_a_failure(void)
{
    slv_runtime *rt = start("--graph no-such-folder/graph.dot");
    give_numbers(VARIABLE(GRID(rt, .cells = {8}), "u"));
    assert_failure(rt, SLV_SYSTEM_FAILED, "--graph", "no-such-folder/graph.dot");
    finish(rt);
}

static void ops_are_drawn_after_each_pass(void)
{
    char flags[] = "--graph-ops --graph drawing-XXXXXX";
    char *path = strrchr(flags, ' ') + 1;
    assert_int_equal(close(mkstemp(path)), 0);
    const heat h = make_heat(start(flags), &(slv_grid_desc){.cells = {8, 8, 8}}, 1);
    RUN(h.step, .max_steps = 1);
    finish(h.rt);
    const char *dot = read_file(path);
    unlink(path);
    assert_contains(dot, "after fusion:");
    assert_contains(strstr(dot, "after protection:"), "exchange [ghosts of u]");
    assert_start_fails(start("--graph-ops"), SLV_BAD_INPUT, "--graph-ops needs --graph");
}

SUITE(drawing) = {
    TEST(ops_are_drawn_after_each_pass, 1, CPU),
    TEST(the_drawing_shows_tasks_messages_and_loops, 2, BOTH),
    TEST(a_drawing_that_cannot_be_written_is_a_failure, 2, CPU),
    {0},
};
