/* Which files the reader opens, and its limits. */
#include <stdlib.h>
#include <sys/stat.h>

#include "support/files.h"
#include "ups/ups.h"

static ups_problem problem;

static void assert_unreadable(const char *path, const char *words)
{
    assert_false(ups_read(path, "burgers", &problem));
    assert_contains(problem.refusal, words);
}

/* Makes in.ups include a file several times, on line 3. */
static void include_file(const char *href, int times)
{
    char *includes = text_of("%s", "");
    for (int n = 0; n < times; n++) {
        char *more = text_of("%s<include href='%s'/>", includes, href);
        free(includes);
        includes = more;
    }
    use_input("burger_v1");
    edit_input("<Meta>...</Meta>", includes);
    free(includes);
}

static void write_blank_file(const char *path, int bytes)
{
    char *text = text_of("%-*s", bytes, "<a/>");
    write_file(path, text);
    free(text);
}

static void includes_nest_and_are_relative_to_their_file(void **state)
{
    (void)state;
    assert_int_equal(mkdir("parts", 0700), 0);
    write_file("parts/burger.xml", "<a><Burger><include href='delt.xml'/></Burger></a>");
    write_file("parts/delt.xml", "<Uintah_Include><delt>0.25</delt></Uintah_Include>");
    use_input("burger_v1");
    edit_input("<Burger>...</Burger>", "<include href='parts/burger.xml'/>");
    assert_true(ups_read("parts/../in.ups", "burgers", &problem));
    assert_true(problem.run.dt.value == 0.25);

    write_file("parts/delt.xml", "<a>\n<delt>soon</delt></a>");
    assert_unreadable("in.ups", "parts/delt.xml:2: <delt> \"soon\"");
    write_file("parts/delt.xml", "<a>\n\n<dt>1</dt></a>");
    assert_unreadable("in.ups", "parts/delt.xml:3: <dt> is misspelt");
}

static void only_regular_files_are_read(void **state)
{
    (void)state;
    assert_int_equal(mkfifo("fifo", 0600), 0);
    write_file("empty", "");
    assert_unreadable("fifo", "fifo is not a regular file");
    assert_unreadable(".", ". is not a regular file");
    assert_unreadable("empty", "empty is empty");
    assert_unreadable("absent", "cannot read absent: No such file");
    include_file("fifo", 1);
    assert_unreadable("in.ups", "in.ups:3: <include> fails: fifo is not a regular file");
}

static void entities_are_never_expanded(void **state)
{
    (void)state;
    write_file("number", "0.5");
    use_input("burger_v1");
    edit_input("?>", "?><!DOCTYPE Uintah_specification [<!ENTITY dt SYSTEM 'number'>]>");
    edit_input("0.0001", "&dt;");
    assert_unreadable("in.ups", "in.ups:23: <delt> uses the entity &dt;");

    write_file("names.dtd", "<!ENTITY nothing ''>");
    use_input("burger_v1");
    edit_input("?>", "?><!DOCTYPE Uintah_specification SYSTEM 'names.dtd'>");
    edit_input("\"burger\"", "\"burger&nothing;\"");
    assert_unreadable("in.ups", "in.ups:4: invalid XML: Entity 'nothing' not defined");
}

static void sizes_are_limited(void **state)
{
    (void)state;
    write_blank_file("big", UPS_MAX_FILE_BYTES);
    include_file("big", UPS_MAX_TOTAL_BYTES / UPS_MAX_FILE_BYTES - 1);
    assert_true(ups_read("in.ups", "burgers", &problem));
    include_file("big", UPS_MAX_TOTAL_BYTES / UPS_MAX_FILE_BYTES);
    assert_unreadable("in.ups", "big takes the input past its limit of 4 MiB");
    write_blank_file("big", UPS_MAX_FILE_BYTES + 1);
    assert_unreadable("big", "the limit for a file is 1 MiB");
}

static void the_count_of_includes_is_limited(void **state)
{
    (void)state;
    write_file("small", "<a/>");
    include_file("small", UPS_MAX_INCLUDES);
    assert_true(ups_read("in.ups", "burgers", &problem));
    include_file("small", UPS_MAX_INCLUDES + 1);
    assert_unreadable("in.ups", "past the limit of 1000 includes");
}

static void the_depth_of_includes_is_limited(void **state)
{
    (void)state;
    for (int depth = 0; depth <= UPS_MAX_INCLUDE_DEPTH; depth++) {
        char *path = text_of("%d", depth);
        char *text = text_of("<a><include href='%d'/></a>", depth + 1);
        write_file(path, depth < UPS_MAX_INCLUDE_DEPTH ? text : "<a/>");
        free(text);
        free(path);
    }
    include_file("1", 1);
    assert_true(ups_read("in.ups", "burgers", &problem));
    include_file("0", 1);
    assert_unreadable("in.ups", "nests includes more than 16 deep");
    include_file("in.ups", 1);
    assert_unreadable("in.ups", "in.ups:3: <include> href=\"in.ups\" nests includes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(includes_nest_and_are_relative_to_their_file),
        cmocka_unit_test(only_regular_files_are_read),
        cmocka_unit_test(entities_are_never_expanded),
        cmocka_unit_test(sizes_are_limited),
        cmocka_unit_test(the_count_of_includes_is_limited),
        cmocka_unit_test(the_depth_of_includes_is_limited),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
