#include "scheduler/emit/source/source.h"

#include "scheduler/emit/source/members.h"
#include "scheduler/emit/source/reads.h"
#include "scheduler/emit/source/ring.h"

enum {
    /* Fewer threads would leave some of the GPU idle, so independent members then get their own. */
    FEWEST_THREADS = 1 << 15,
    MOST_IN_BRANCH = 40 /* members; equal branches are compiled once */
};

#define TEXT_OF(...) #__VA_ARGS__
#define EXPANDED(...) TEXT_OF(__VA_ARGS__)

static const char helpers[] =
    "typedef struct slv_point_arg { void *data; int row, plane, component, components; } "
    "slv_point_arg;\n"
    "typedef struct geometry { double lower[3], spacing[3], shift[3], per_spacing[3]; "
    "int cells[3]; } geometry;\n"
    "typedef struct slv_launch_part { " EXPANDED(
        SLV_LAUNCH_PART) " } slv_launch_part;\n"
                         "FUNCTION int wrap(int x, int n) { return x < 0 ? x + n : x >= n ? x - n "
                         ": x; }\n"
                         "FUNCTION int modulo(int x, int n) { return (x % n + n) % n; }\n"
                         "FUNCTION int clamp(int x, int a, int b) { return x < a ? a : x > b ? b : "
                         "x; }\n";

/* Branches with the same text, which follow each other. */
typedef struct family {
    int function;
    int count;
    int first_pointer, pointers; /* of each */
    int first_start, starts;     /* likewise, in the writer's list */
} family;

typedef struct kernel {
    slv_writer w;
    SLV_LIST(family) families;
    SLV_LIST(const char *) functions;
    slv_all_block_results results;
} kernel;

static slv_box range_of_threads(const slv_writer *w)
{
    const slv_launch_part *part = w->plan->parts;
    const slv_box offsets = w->group->offsets;
    slv_box range = {0};
    for (int axis = 0; axis < 3; axis++) {
        range.hi[axis] =
            w->is_listed ? w->group->grid->info.cells[axis] + slv_staggered(w->plan->staggers, axis)
                         : part->size[axis];
        if (axis == w->along)
            range.lo[axis] = 1 - slv_box_length(offsets, axis);
        if (axis >= w->along)
            continue;
        const int idle_rows = axis == 1 && w->plan->threads % part->width ? w->group->rows : 0;
        range.lo[axis] = offsets.lo[axis];
        range.hi[axis] =
            w->is_listed ? range.hi[axis] + w->plan->threads * w->group->rows
                         : part->tiles[axis] * part->tile[axis] + offsets.hi[axis] - 1 + idle_rows;
    }
    return range;
}

static void frame_points(slv_writer *w, const char *body)
{
    const char *type = slv_box_volume(w->range) > INT_MAX ? "unsigned long long" : "unsigned";
    const char *row = SLV_ALONG(w, size, 0);
    const char *rows = SLV_ALONG(w, size, 1);
    const char *tile = w->group->is_protected ? SLV_ALONG(w, tile, 0) : "THREADS";
    const char *is_inside =
        slv_words(w, "n < (%s)%s * %s * %s", type, row, rows, SLV_ALONG(w, size, 2));
    SLV_SAY(w, "%s n = (%s)block * %s + thread;\n", type, type, tile);
    if (w->group->is_protected)
        SLV_SAY(w,
                "_Pragma(\"unroll 1\")\nfor (; %s && n < (block + (%s)1) * %s; n += THREADS) {\n",
                is_inside, type, tile);
    else
        SLV_SAY(w, "if (%s) {\n", is_inside);
    SLV_SAY(w, "const int x0 = n %% %s, x1 = n / %s %% %s, x2 = n / %s / %s;\n%s}\n", row, row,
            rows, row, rows, body);
}

static void place_in_march(slv_writer *w)
{
    const char *rest = "block";
    for (int axis = 0; axis < 3; axis++) {
        const char *tile = SLV_ALONG(w, tile, axis);
        const char *size = SLV_ALONG(w, size, axis);
        const char *start = slv_words(w, "%s %% %s * %s", rest, SLV_ALONG(w, tiles, axis), tile);
        rest = slv_words(w, "%s / %s", rest, SLV_ALONG(w, tiles, axis));
        if (axis < w->along)
            SLV_SAY(w,
                    "const int t%d = thread %c %s * %d%+d, x%d = %s + t%d, n%d = clamp(%s - %s, 0, "
                    "%s);\n",
                    axis, axis ? '/' : '%', SLV_OF_PART(w, width), axis ? w->group->rows : 1,
                    w->group->offsets.lo[axis], axis, start, axis, axis, size, start, tile);
        else if (axis == w->along)
            SLV_SAY(w, "const int k0 = %s, k1 = clamp(k0 + %s, 0, %s);\n", start, tile, size);
        else
            SLV_SAY(w, "const int x%d = 0;\n", axis);
    }
}

static void make_fixed_tests(slv_writer *w)
{
    for (int n = 0; n < w->fixed_tests.count; n++) {
        if (n % 32 == 0)
            SLV_SAY(w, "unsigned passed%d = 0;\n", n / 32);
        SLV_SAY(w, "passed%d = KEPT(passed%d | (unsigned)(%s) << %d);\n", n / 32, n / 32,
                w->fixed_tests.items[n], n % 32);
    }
}

static void frame_march(slv_writer *w, const char *body)
{
    const int along = w->along;
    const int rows = w->group->rows;
    place_in_march(w);
    make_fixed_tests(w);
    SLV_FOR_EACH (each, w->versions)
        for (int n = 0; n < ((*each)->oldest + 1) * rows; n++)
            SLV_SAY(w, "%s v%d_%d[%d] = {0};\n", slv_type_name((*each)->var->type), (*each)->number,
                    n, (*each)->var->components);
    SLV_SAY(w, "int x%d = k0%+d;\n", along, w->range.lo[along]);
    slv_carry_columns(w, SLV_DECLARE_COLUMNS);
    slv_carry_columns(w, SLV_LOAD_COLUMNS);

    /* So that values need not move from register to register. */
    int planes = 1;
    SLV_FOR_EACH (each, w->versions)
        planes = slv_max(planes, (*each)->oldest + 1);
    if (rows > 1)
        SLV_SAY(w, "_Pragma(\"unroll %d\")\n", planes);
    SLV_SAY(w, "for (; x%d < k1; x%d++) {\n%.*s", along, along, w->after_first, body);
    slv_carry_columns(w, SLV_LOAD_AHEAD);
    /* A march has too few warps to hide the wait for memory. Light planes go by sooner. */
    slv_prefetch_inputs(w, rows > 1 ? 3 : 1);
    SLV_SAY(w, "%s", body + w->after_first);
    slv_carry_columns(w, SLV_SHIFT_COLUMNS);
    SLV_FOR_EACH (each, w->versions)
        for (int n = ((*each)->oldest + 1) * rows - 1; n >= rows; n--)
            for (int c = 0; c < (*each)->var->components; c++)
                SLV_SAY(w, "v%d_%d[%d] = v%d_%d[%d];\n", (*each)->number, n, c, (*each)->number,
                        n - rows, c);
    SLV_SAY(w, "if (POOLS == 2 && %d) SYNC();\n}\n", w->exchanges % 2);
    w->most_exchanges = slv_max(w->most_exchanges, w->exchanges);
}

/* An unprotected group takes one turn. A protected one's owner stores its results as it goes, since
 * nothing reads them before the last turn has ended. */
static void frame_turns(slv_writer *w, const char *body)
{
    const slv_group *group = w->group;
    if (group->is_protected)
        SLV_SAY(
            w,
            "if (halted) return;\nlong long trial[8];\nslv_open_trial(trial, guard, 1.0f / %d);\n"
            "do {\nconst int thread = slv_begin_turn(trial);\n",
            w->plan->blocks_at_once);
    else
        SLV_SAY(w, "{\nconst int thread = THREAD;\n");
    for (int n = 0; n < group->reductions.count; n++)
        if (w->terms[n])
            SLV_SAY(w, "%s = %s;\n", w->terms[n],
                    slv_identity_of(group->reductions.items[n].scalar));
    if (group->producers)
        (w->produces ? slv_frame_producers : slv_frame_consumers)(w, body);
    else
        (w->along < 0 ? frame_points : frame_march)(w, body);
    for (int n = 0; n < group->reductions.count && group->is_protected; n++)
        if (w->terms[n])
            SLV_SAY(w, "slv_sign(trial, &%s, 8);\n", w->terms[n]);
    SLV_SAY(w, "}%s\n", group->is_protected ? " while (!slv_end_turn(trial));" : "");
}

static void fold(kernel *k, int reduction, const char *term)
{
    slv_writer *w = &k->w;
    slv_block_results *results = SLV_NEW(w->c->arena, slv_block_results, 1);
    results->reduction = w->group->reductions.items[reduction];
    SLV_APPEND(&w->c->scratch, k->results, results);
    SLV_SAY(w, "fold(%d, %s, (double *)%s + BLOCK, !halted);\n",
            (int)results->reduction.scalar->reduction, term,
            slv_pointer_to(w, (void *const *)&results->partials));
}

static void frame_branch(kernel *k)
{
    slv_writer *w = &k->w;
    const char *body = slv_words_of(w, w->text);
    w->text = (slv_text){0};
    const int count = w->group->reductions.count;
    SLV_SAY(w, "const slv_launch_part m = *part;\nconst int block = BLOCK - %s;\n",
            SLV_OF_PART(w, first_block));
    SLV_SAY(w, "%s", slv_words_of(w, w->pointers));
    for (int n = 0; n < count; n++)
        if (w->terms[n])
            SLV_SAY(w, "double %s;\n", w->terms[n]);
    frame_turns(w, body);
    for (int n = 0; n < count; n++) {
        if (w->terms[n] && w->group->producers)
            SLV_SAY(w, "totals[%d] = merge(%d, totals[%d], %s);\n", n,
                    (int)w->group->reductions.items[n].scalar->reduction, n, w->terms[n]);
        else if (w->terms[n])
            fold(k, n, w->terms[n]);
    }
}

static void add_branch(kernel *k, int first, int end)
{
    slv_writer *w = &k->w;
    slv_arena *arena = &w->c->scratch;
    w->text = w->pointers = (slv_text){0};
    w->first_pointer = w->launch->pointers.count;
    w->first_start = w->starts.count;
    w->names = w->exchanges = 0;
    w->operands = SLV_NEW(arena, slv_operand_state, w->group->operands.count);
    w->terms = SLV_NEW(arena, const char *, w->group->reductions.count);
    w->versions.items = NULL;
    w->scalars.count = w->versions.count = w->fixed_tests.count = 0;
    if (w->produces) {
        slv_copy_into_ring(w);
        slv_write_stores(w);
    }
    for (int n = first; n < end; n++) {
        slv_write_member(w, n);
        w->after_first = n == first ? w->text.count : w->after_first;
    }
    slv_write_stores(w);
    frame_branch(k);

    const char *text = slv_words_of(w, w->text);
    int function = 0;
    while (function < k->functions.count && strcmp(k->functions.items[function], text) != 0)
        function++;
    if (function == k->functions.count)
        SLV_APPEND(arena, k->functions, text);
    if (k->families.count == 0 || k->families.items[k->families.count - 1].function != function)
        SLV_APPEND(arena, k->families,
                   (family){function, 0, w->first_pointer,
                            w->launch->pointers.count - w->first_pointer, w->first_start,
                            w->starts.count - w->first_start});
    k->families.items[k->families.count - 1].count++;
}

static slv_branch_ends choose_branches(const slv_writer *w)
{
    const slv_group *group = w->group;
    if (group->producers)
        return w->plan->consumer_branches;
    const int count = group->members.count;
    const int wanted = slv_max(slv_divide_up(FEWEST_THREADS, slv_box_volume(w->range)),
                               slv_divide_up(count, MOST_IN_BRANCH));
    return slv_cut_into_branches(w->c, group, group->marches ? 1 : slv_divide_up(count, wanted));
}

static void add_producers(kernel *k)
{
    slv_writer *w = &k->w;
    const slv_box own = w->range;
    w->range = slv_box_plus(own, w->group->offsets);
    w->produces = true;
    add_branch(k, 0, w->group->producers);
    w->produced = w->operands;
    w->produces = false;
    w->range = own;
}

static void add_branches(kernel *k)
{
    int first = k->w.group->producers;
    if (first > 0)
        add_producers(k);
    const slv_branch_ends ends = choose_branches(&k->w);
    SLV_FOR_EACH (end, ends) {
        add_branch(k, first, *end);
        first = *end;
    }
    k->w.launch->shape.branches = k->w.group->producers ? 1 : ends.count;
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
    const int pools = w->most_exchanges > 1 && 2 * planes * threads <= SLV_SHARED_DOUBLES ? 2 : 1;
    SLV_SAY(w, "%senum { THREADS = %d, BRANCHES = %d, POOLS = %d };\n", helpers, threads,
            w->launch->shape.branches, pools);
    if (w->most_planes > 0)
        SLV_SAY(
            w, "SHARED double pool[POOLS][%d][THREADS];\n#define PLANE(n, i) pool[n %% POOLS][i]\n",
            planes);
    if (w->group->producers)
        SLV_SAY(w, "RING(ring, %zu)\nenum { READS_EDGES = %d };\n",
                w->plan->ring_bytes / sizeof(double), w->reads_edges);
    for (int n = 0; n < w->launch->source.kernels.count; n++)
        SLV_SAY(w, "BODY(%s_at_point_, %d)\n", w->launch->source.kernels.items[n]->name, n);
    for (unsigned stagger = 0; w->staggers >> stagger; stagger++)
        if (w->staggers >> stagger & 1)
            write_geometry(w, stagger);
    SLV_SAY(w, "typedef struct slv_guard { long long words[%zu]; } slv_guard;\n",
            sizeof(slv_guard) / 8);
    SLV_SAY(
        w,
        "typedef struct arguments { " EXPANDED(SLV_GROUP_ARGUMENTS) " void *p[%d]; } arguments;\n",
        slv_max(w->launch->pointers.count, 1));
}

static void call_branches(kernel *k)
{
    slv_writer *w = &k->w;
    int before = 0;
    SLV_FOR_EACH (it, k->families) {
        SLV_SAY(w,
                "if (BRANCH < %d) branch%d(part, &a.guard, halted, a.p + %d + (BRANCH - %d) * "
                "%d);\nelse ",
                before + it->count, it->function, it->first_pointer, before,
                it->count > 1 ? it->pointers : 0);
        before += it->count;
    }
    SLV_SAY(w, "{}\n");
}

/* The branches are all in one thread block, so they fold their terms together. */
static void call_producers_and_consumers(kernel *k)
{
    slv_writer *w = &k->w;
    SLV_SAY(w, "double totals[] = {");
    SLV_FOR_EACH (it, w->group->reductions)
        SLV_SAY(w, "%s, ", slv_identity_of(it->scalar));
    SLV_SAY(w, "0};\nbranch0(part, 0, halted, a.p, 0, totals);\nconst int branch = THREAD / %d;\n",
            w->plan->consumers / w->plan->consumer_branches.count);
    int before = 0;
    for (const family *it = k->families.items + 1; it < k->families.items + k->families.count;
         before += it++->count) {
        SLV_SAY(w, "if (branch < %d) {\n", before + it->count);
        slv_declare_starts(w, w->starts.items + it->first_start, it->starts, before, it->count);
        SLV_SAY(
            w, "branch%d(part, 0, halted, a.p + %d + (branch - %d) * %d, starts, totals);\n} else ",
            it->function, it->first_pointer, before, it->count > 1 ? it->pointers : 0);
    }
    SLV_SAY(w, "{}\nvoid *const *p = a.p;\n");
    w->first_pointer = 0;
    for (int n = 0; n < w->group->reductions.count; n++)
        fold(k, n, slv_words(w, "totals[%d]", n));
}

/* The declarations come first, but must count the pointers of the rest. */
static void write_kernel(kernel *k)
{
    slv_writer *w = &k->w;
    const bool has_ring = w->group->producers > 0;
    w->text = (slv_text){0};
    for (int n = 0; n < k->functions.count; n++)
        SLV_SAY(w,
                "FUNCTION void branch%d(const slv_launch_part *part, const void *guard, int "
                "halted, void *const *p%s) {\n%s}\n",
                n, has_ring ? ", const int (*starts)[2], double *totals" : "",
                k->functions.items[n]);
    SLV_SAY(w, "KERNEL(THREADS, %d) {\nBEGIN();\nconst int halted = a.halted ? *a.halted : 0;\n",
            w->plan->blocks_per_processor);
    SLV_SAY(w, "const slv_launch_part *part = %s;\n",
            w->is_listed ? "a.parts + a.part_of_block[BLOCK]" : "&a.only");
    (has_ring ? call_producers_and_consumers : call_branches)(k);
    const char *rest = slv_words_of(w, w->text);
    w->text = (slv_text){0};
    write_declarations(w);
    SLV_SAY(w, "%s}\n", rest);
    char *text = SLV_NEW(w->c->arena, char, w->text.count + 1);
    w->launch->source.text = memcpy(text, w->text.items, (size_t)w->text.count);
}

slv_all_block_results slv_write_source(slv_compiler *c, const slv_group *group,
                                       const slv_launch_plan *plan, slv_group_launch *launch)
{
    kernel k = {.w = {c, group, launch, plan, plan->part_of_block != NULL,
                      .along = group->marches ? plan->along : -1}};
    k.w.range = range_of_threads(&k.w);
    launch->source.is_protected = group->is_protected;
    launch->source.ring_bytes = plan->ring_bytes;
    launch->shape.threads = plan->threads;
    launch->shape.blocks = plan->blocks;
    add_branches(&k);
    write_kernel(&k);
    return k.results;
}
