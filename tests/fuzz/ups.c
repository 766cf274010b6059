/* Fuzzes the reader of Uintah's input files. What follows a form feed is the file part.xml, for the
 * first to include. */
#include "ups/ups.h"
#include "target.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>

/* The linker sends the reader here, so that no include leads out of the target's folder. */
int open_within_folder(const char *path, int flags, ...) __asm__("__wrap_open");
int open_within_folder(const char *path, int flags, ...)
{
    errno = ENOENT;
    return strchr(path, '/') ? -1 : openat(AT_FDCWD, path, flags);
}

static void check_accepted(const ups_problem *problem)
{
    const slv_grid_desc *grid = &problem->grid;
    for (int axis = 0; axis < 3; axis++) {
        REQUIRE(grid->cells[axis] >= 1 && grid->cells[axis] <= SLV_MAX_CELLS_PER_AXIS);
        REQUIRE(grid->patches[axis] >= 0 && grid->patches[axis] <= grid->cells[axis]);
        REQUIRE(grid->lower[axis] < grid->upper[axis]);
        REQUIRE(isfinite(grid->upper[axis] - grid->lower[axis]));
    }
    for (int side = 0; side < SLV_EVERY_WALL; side++)
        REQUIRE(isfinite(problem->wall_values[side]));
    const slv_run_desc *run = &problem->run;
    REQUIRE(run->dt.value > 0 && run->dt.factor > 0 && run->end_time >= 0 && run->max_steps >= 0);
    REQUIRE(isfinite(run->dt.value) && isfinite(run->end_time) && isfinite(problem->start_time));
}

/* One line, which names the file. */
static void check_refusal(const char *refusal)
{
    REQUIRE(!strpbrk(refusal, "\r\n"));
    REQUIRE(strstr(refusal, "main.ups") || strstr(refusal, "part.xml"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool started;
    if (!started)
        enter_own_folder();
    started = true;

    const uint8_t *cut = memchr(data, '\f', size);
    const size_t main_size = cut ? (size_t)(cut - data) : size;
    write_file("main.ups", data, main_size);
    write_file("part.xml", cut ? cut + 1 : data, cut ? size - main_size - 1 : 0);

    ups_problem problem;
    if (ups_read("main.ups", memmem(data, size, "burger", 6) ? "burgers" : "poisson", &problem))
        check_accepted(&problem);
    else
        check_refusal(problem.refusal);
    return 0;
}
