#include "scheduler/emit/source/source.h"

#include "scheduler/emit/source/members.h"

#include <assert.h>
#include <inttypes.h>

enum {
    /* Fewer threads would leave some of the GPU idle, so independent members then get their own. */
    FEWEST_THREADS = 1 << 15,
    MOST_IN_BRANCH = 80, /* members; equal branches are compiled once */
    POINT_THREADS = 128,

    /* Of a march. */
    NARROWEST_TILE = 16,
    WIDEST_TILE = 34,
    TILE_THREADS = 256,
    LONGEST_MARCH = 64,
    RESIDENT_THREADS = 132 * 2 * TILE_THREADS, /* on an H100 */
    SHARED_DOUBLES = 5800 /* what a thread block may have without asking, less the folds' */
};

static const char helpers[] =
    "typedef struct slv_point_arg { void *data; int row, plane, component; } slv_point_arg;\n"
    "typedef struct geometry { double lower[3], spacing[3], shift[3], per_spacing[3]; "
    "int cells[3]; } geometry;\n"
    "FUNCTION int wrap(int x, int n) { return x < 0 ? x + n : x >= n ? x - n : x; }\n"
    "FUNCTION int modulo(int x, int n) { return (x % n + n) % n; }\n"
    "FUNCTION int clamp(int x, int a, int b) { return x < a ? a : x > b ? b : x; }\n";

/* Branches with the same text, which follow each other. */
typedef struct family {
    int function;
    int count;
    int first_pointer, pointers; /* of each */
} family;

typedef struct kernel {
    slv_writer w;
    int size[3]; /* of the block's points */
    int tile[3]; /* of a march: the points that a thread block stores */
    int tiles[3];
    SLV_LIST(family) families;
    SLV_LIST(const char *) functions;
    slv_all_block_results results;
} kernel;

static int divide_up(int64_t count, int64_t size)
{
    assert(size > 0);
    return (int)((count + size - 1) / size);
}

static int count_components(const slv_group *group)
{
    int count = 0;
    SLV_FOR_EACH (member, group->members)
        count += member->is_first;
    return count;
}

static void shape_points(kernel *k)
{
    slv_launch_shape *shape = &k->w.launch->shape;
    shape->threads = POINT_THREADS;
    shape->blocks = divide_up(slv_box_volume(k->w.range), POINT_THREADS);
}

/* Wide margins would take most of a small tile. Taller ones need more shared memory. */
static bool wants_tall_tiles(const slv_group *group)
{
    return slv_box_length(group->offsets, 1) > 2 &&
           group->shared_values * 2 * TILE_THREADS <= SHARED_DOUBLES;
}

/* A tile of so many threads across leaves out its margins. Returns how many cover a plane. */
static int fit_tiles(kernel *k, int width)
{
    const int threads[] = {width, k->w.launch->shape.threads / width};
    int count = 1;
    for (int axis = 0; axis < 3; axis++) {
        k->tile[axis] =
            axis < k->w.along ? threads[axis] + 1 - slv_box_length(k->w.group->offsets, axis) : 1;
        if (k->tile[axis] < 1)
            return INT_MAX;
        k->tiles[axis] = divide_up(k->size[axis], k->tile[axis]);
        count *= axis < k->w.along ? k->tiles[axis] : 1;
    }
    return count;
}

/* A long march repeats few planes, but leaves more of the GPU idle in its last wave of blocks. */
static int choose_length(const kernel *k, int64_t across, int run_up)
{
    const int at_once = RESIDENT_THREADS / k->w.launch->shape.threads;
    int best = 1;
    double least = HUGE_VAL;
    for (int length = 1; length <= LONGEST_MARCH; length++) {
        const int waves = divide_up(across * divide_up(k->size[k->w.along], length), at_once);
        const double time = (waves + 0.25) * (length + 0.5 * run_up);
        best = time < least ? length : best;
        least = fmin(least, time);
    }
    return best;
}

static void shape_march(kernel *k)
{
    slv_writer *w = &k->w;
    const slv_box offsets = w->group->offsets;
    slv_launch_shape *shape = &w->launch->shape;
    const int along = w->along = w->group->grid->info.dimensions == 2 ? 1 : 2;
    const bool is_flat = w->group->grid->info.dimensions < 3;
    shape->threads = !is_flat && wants_tall_tiles(w->group) ? 2 * TILE_THREADS : TILE_THREADS;
    w->width = is_flat ? shape->threads : WIDEST_TILE;
    for (int width = WIDEST_TILE; !is_flat && width >= NARROWEST_TILE; width--)
        if (fit_tiles(k, width) < fit_tiles(k, w->width))
            w->width = width;
    const int64_t across = (int64_t)fit_tiles(k, w->width) * count_components(w->group);
    const int run_up = slv_box_length(offsets, along) - 1;
    k->tile[along] = choose_length(k, across, run_up);
    k->tiles[along] = divide_up(k->size[along], k->tile[along]);
    shape->blocks = k->tiles[0] * k->tiles[1] * k->tiles[2];
    for (int axis = 0; axis < along; axis++) {
        const bool has_idle_row = axis == 1 && shape->threads % w->width;
        w->range.lo[axis] = offsets.lo[axis];
        w->range.hi[axis] = k->tiles[axis] * k->tile[axis] + offsets.hi[axis] - 1 + has_idle_row;
    }
    w->range.lo[along] = -run_up;
}

static void frame_points(kernel *k, const char *body)
{
    slv_writer *w = &k->w;
    const int64_t points = slv_box_volume(w->range);
    const char *type = points > INT_MAX ? "unsigned long long" : "unsigned";
    SLV_SAY(w, "const %s n = (%s)BLOCK * THREADS + THREAD;\nif (n < %" PRId64 ") {\n", type, type,
            points);
    SLV_SAY(w, "const int x0 = n %% %d, x1 = n / %d %% %d, x2 = n / %d / %d;\n%s}\n", k->size[0],
            k->size[0], k->size[1], k->size[0], k->size[1], body);
}

static void frame_march(kernel *k, const char *body)
{
    slv_writer *w = &k->w;
    const int along = w->along;
    for (int axis = 0, before = 1; axis < 3; before *= k->tiles[axis++]) {
        const char *start =
            slv_words(w, "BLOCK / %d %% %d * %d", before, k->tiles[axis], k->tile[axis]);
        if (axis < along)
            SLV_SAY(
                w,
                "const int t%d = THREAD %c %d%+d, x%d = %s + t%d, n%d = clamp(%d - %s, 0, %d);\n",
                axis, axis ? '/' : '%', w->width, w->group->offsets.lo[axis], axis, start, axis,
                axis, k->size[axis], start, k->tile[axis]);
        else if (axis == along)
            SLV_SAY(w, "const int k0 = %s, k1 = clamp(k0 + %d, 0, %d);\n", start, k->tile[axis],
                    k->size[axis]);
        else
            SLV_SAY(w, "const int x%d = 0;\n", axis);
    }
    SLV_FOR_EACH (each, w->versions)
        for (int age = 0; age <= (*each)->oldest; age++)
            SLV_SAY(w, "%s v%d_%d[%d] = {0};\n", slv_type_name((*each)->var->type), (*each)->number,
                    age, (*each)->var->components);
    SLV_SAY(w, "for (int x%d = k0%+d; x%d < k1; x%d++) {\n%s", along, w->range.lo[along], along,
            along, body);
    SLV_FOR_EACH (each, w->versions)
        for (int age = (*each)->oldest; age > 0; age--)
            for (int c = 0; c < (*each)->var->components; c++)
                SLV_SAY(w, "v%d_%d[%d] = v%d_%d[%d];\n", (*each)->number, age, c, (*each)->number,
                        age - 1, c);
    SLV_SAY(w, "if (POOLS == 2 && %d) SYNC();\n}\n", w->exchanges % 2);
    w->most_exchanges = slv_max(w->most_exchanges, w->exchanges);
}

static void frame_branch(kernel *k)
{
    slv_writer *w = &k->w;
    const char *body = slv_words_of(w, w->text);
    w->text = (slv_text){0};
    for (int n = 0; n < w->group->scalars.count; n++)
        if (w->terms[n])
            SLV_SAY(w, "double %s = %sINFINITE;\n", w->terms[n],
                    w->group->scalars.items[n]->reduction == SLV_REDUCE_MAX ? "-" : "");
    (w->along < 0 ? frame_points : frame_march)(k, body);
    for (int n = 0; n < w->group->scalars.count; n++) {
        if (!w->terms[n])
            continue;
        slv_block_results *results = SLV_NEW(w->c->arena, slv_block_results, 1);
        results->scalar = w->group->scalars.items[n];
        SLV_APPEND(&w->c->scratch, k->results, results);
        SLV_SAY(w, "fold(%d, %s, (double *)%s + BLOCK, !halted);\n",
                results->scalar->reduction == SLV_REDUCE_MAX, w->terms[n],
                slv_pointer_to(w, (void *const *)&results->partials));
    }
}

static void add_branch(kernel *k, int first, int end)
{
    slv_writer *w = &k->w;
    slv_arena *arena = &w->c->scratch;
    w->text = (slv_text){0};
    w->first_pointer = w->launch->pointers.count;
    w->names = w->exchanges = 0;
    w->operands = SLV_NEW(arena, slv_operand_state, w->group->operands.count);
    w->terms = SLV_NEW(arena, const char *, w->group->scalars.count);
    w->versions.items = NULL;
    w->versions.count = 0;
    for (int n = first; n < end; n++)
        slv_write_member(w, n);
    slv_write_stores(w);
    frame_branch(k);

    const char *text = slv_words_of(w, w->text);
    int function = 0;
    while (function < k->functions.count && strcmp(k->functions.items[function], text) != 0)
        function++;
    if (function == k->functions.count)
        SLV_APPEND(arena, k->functions, text);
    if (k->families.count == 0 || k->families.items[k->families.count - 1].function != function)
        SLV_APPEND(
            arena, k->families,
            (family){function, 0, w->first_pointer, w->launch->pointers.count - w->first_pointer});
    k->families.items[k->families.count - 1].count++;
    w->launch->shape.branches++;
}

/* Members in one branch share their loads, and what they compute alike. */
static void add_branches(kernel *k)
{
    const slv_group *group = k->w.group;
    const int components = count_components(group);
    const int wanted = slv_max(divide_up(FEWEST_THREADS, slv_box_volume(k->w.range)),
                               divide_up(group->members.count, MOST_IN_BRANCH));
    const int each = group->marches ? 1 : divide_up(components, wanted);
    for (int first = 0, end = 1, taken = 1; first < group->members.count; end++) {
        if (end < group->members.count && !(group->members.items[end].is_first && taken++ == each))
            continue;
        add_branch(k, first, end);
        first = end;
        taken = 1;
    }
}

static void write_geometry(slv_writer *w, unsigned stagger)
{
    const slv_geometry it = slv_geometry_of(w->group->grid, stagger);
    const double *const parts[] = {it.lower, it.spacing, it.shift, it.per_spacing};
    SLV_SAY(w, "CONSTANT geometry geometry%u = {", stagger);
    for (int n = 0; n < SLV_LENGTH(parts); n++)
        SLV_SAY(w, "{%a, %a, %a}, ", parts[n][0], parts[n][1], parts[n][2]);
    SLV_SAY(w, "{%d, %d, %d}};\n", it.cells[0], it.cells[1], it.cells[2]);
}

static void write_declarations(slv_writer *w)
{
    const int threads = w->launch->shape.threads;
    const int planes = slv_max(w->most_planes, 1);
    /* With two pools, one barrier serves for both the last reads and the next writes. */
    const int pools = w->most_exchanges > 1 && 2 * planes * threads <= SHARED_DOUBLES ? 2 : 1;
    SLV_SAY(w, "%senum { THREADS = %d, POOLS = %d };\n", helpers, threads, pools);
    if (w->most_planes > 0)
        SLV_SAY(
            w, "SHARED double pool[POOLS][%d][THREADS];\n#define PLANE(n, i) pool[n %% POOLS][i]\n",
            planes);
    for (int n = 0; n < w->launch->source.kernels.count; n++)
        SLV_SAY(w, "BODY(%s_at_point_, %d)\n", w->launch->source.kernels.items[n]->name, n);
    for (unsigned stagger = 0; w->staggers >> stagger; stagger++)
        if (w->staggers >> stagger & 1)
            write_geometry(w, stagger);
    SLV_SAY(
        w,
        "typedef struct arguments { int first[4]; const int *halted; void *p[%d]; } arguments;\n",
        slv_max(w->launch->pointers.count, 1));
}

static void write_kernel(kernel *k)
{
    slv_writer *w = &k->w;
    w->text = (slv_text){0};
    write_declarations(w);
    for (int n = 0; n < k->functions.count; n++)
        SLV_SAY(w, "FUNCTION void branch%d(const int *first, int halted, void *const *p) {\n%s}\n",
                n, k->functions.items[n]);
    SLV_SAY(w, "KERNEL(THREADS, %d) {\nBEGIN();\nconst int halted = a.halted ? *a.halted : 0;\n",
            2 * TILE_THREADS / w->launch->shape.threads);
    int before = 0;
    SLV_FOR_EACH (it, k->families) {
        SLV_SAY(w,
                "if (BRANCH < %d) branch%d(a.first, halted, a.p + %d + (BRANCH - %d) * %d);\nelse ",
                before + it->count, it->function, it->first_pointer, before,
                it->count > 1 ? it->pointers : 0);
        before += it->count;
    }
    SLV_SAY(w, "{}\n}\n");
    char *text = SLV_NEW(w->c->arena, char, w->text.count + 1);
    w->launch->source.text = memcpy(text, w->text.items, (size_t)w->text.count);
}

/* Any other member is evaluated only as far as its readers need it. */
static bool has_results_of_its_own(const slv_group *group, const slv_member *member)
{
    for (int n = 0; n < member->task->use_count; n++) {
        const slv_use *use = &member->task->desc.uses[n];
        if (use->access == SLV_REDUCES ||
            (slv_use_writes(use) && group->operands.items[member->subjects[n]].stored))
            return true;
    }
    return false;
}

slv_all_block_results slv_write_source(slv_compiler *c, const slv_group *group,
                                       slv_group_launch *launch)
{
    const slv_box cells = group->grid->layout->own.items->cells;
    kernel k = {.w = {c, group, launch, cells, .along = -1}};
    unsigned staggers = 0;
    SLV_FOR_EACH (member, group->members)
        staggers |= has_results_of_its_own(group, member) ? member->task->stagger : 0;
    for (int axis = 0; axis < 3; axis++)
        k.size[axis] = k.w.range.hi[axis] =
            slv_box_length(slv_points_of(group->grid, staggers, cells), axis);
    (group->marches ? shape_march : shape_points)(&k);
    add_branches(&k);
    write_kernel(&k);
    return k.results;
}
