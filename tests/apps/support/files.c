#include "support/files.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int enter_scratch_folder(void **state)
{
    char folder[] = "scratch-XXXXXX";
    *state = mkdtemp(folder) ? realpath(folder, NULL) : NULL;
    return *state ? chdir(*state) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    return remove(path);
}

int leave_scratch_folder(void **state)
{
    const int failed = chdir("..") || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return failed;
}

char *text_of(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    assert_true(length >= 0);
    return text;
}

char *read_file(const char *path)
{
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    char *text = NULL;
    size_t size = 0;
    if (getdelim(&text, &size, '\0', file) < 0) {
        assert_true(feof(file));
        free(text);
        text = text_of("%s", "");
    }
    assert_int_equal(fclose(file), 0);
    return text;
}

char *path_of_input(const char *name, const char *extension)
{
    return text_of("%s/%s.%s", INPUTS, name, extension);
}

void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

void use_input(const char *name)
{
    char *path = path_of_input(name, "ups");
    char *text = read_file(path);
    write_file("in.ups", text);
    free(text);
    free(path);
}

void edit_input(const char *from, const char *to)
{
    const char *dots = strstr(from, "...");
    char *head = text_of("%.*s", (int)(dots ? (size_t)(dots - from) : strlen(from)), from);
    const char *tail = dots ? dots + 3 : "";

    char *text = read_file("in.ups");
    assert_contains(text, head);
    const char *start = strstr(text, head);
    assert_contains(start + strlen(head), tail);
    const char *rest = strstr(start + strlen(head), tail) + strlen(tail);

    char *edited = text_of("%.*s%s%s", (int)(start - text), text, to, rest);
    write_file("in.ups", edited);
    free(edited);
    free(text);
    free(head);
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" is missing from:\n%s", part, text);
}
