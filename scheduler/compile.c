#include "scheduler/compile.h"

#include "scheduler/emit/emit.h"
#include "scheduler/ir/entries.h"
#include "scheduler/ir/print.h"
#include "scheduler/passes/passes.h"

#include <stdlib.h>

static const struct compiler_pass {
    const char *name;
    void (*run)(slv_compiler *c, slv_op *root);
} compiler_passes[] = {
    {"order", slv_order_tasks},         {"check", slv_check_tasks},
    {"levels", slv_add_levels},         {"fusion", slv_fuse_kernels},
    {"slots", slv_assign_slots},        {"coupling", slv_couple_levels},
    {"skewing", slv_skew_tiles},        {"scatters", slv_complete_scatters},
    {"migrations", slv_add_migrations}, {"collectives", slv_split_collectives},
    {"reductions", slv_add_reductions}, {"ghosts", slv_fill_ghosts},
    {"copies", slv_lower_copies},       {"protection", slv_form_regions},
};

/* It is the caller's, since a jump leaves a function's own variables undefined. */
typedef struct compilation {
    slv_compiler c;
    slv_op_builder *build;
    void *context;
    bool emits;

    /* For --graph. */
    FILE *drawing;
    size_t drawing_size;
} compilation;

static void run_passes(compilation *it, slv_op *root)
{
    slv_compiler *c = &it->c;
    for (int n = 0; n < SLV_LENGTH(compiler_passes); n++) {
        compiler_passes[n].run(c, root);
        if (it->drawing && c->rt->options.graph_ops)
            slv_draw_ops(it->drawing, root, n, compiler_passes[n].name);
    }
}

static void compile(compilation *it)
{
    slv_compiler *c = &it->c;
    slv_graph *graph = c->graph;
    c->home_slots = SLV_BY_ID(c, slv_slot *);
    slv_place_scalars(c);
    c->program->loop = slv_new_loop(c, graph, NULL);
    slv_op root = {SLV_OP_LOOP, graph->name, .loop = c->program->loop};
    if (it->build)
        it->build(c, &root, it->context);
    else
        run_passes(it, &root);
    if (it->emits && !c->program->lacks_ghosts)
        slv_emit(c, &root, c->rt->options.graph_ops ? NULL : it->drawing);
}

static bool try_compiling(compilation *it)
{
    if (setjmp(it->c.escape))
        return false;
    it->c.arena->escape = it->c.scratch.escape = &it->c.escape;
    compile(it);
    return true;
}

static slv_program *compile_with(compilation *it, slv_graph *graph, bool runs_once)
{
    slv_runtime *rt = graph->rt;
    slv_program *program = slv_calloc(rt, 1, sizeof *program);
    if (!program)
        return NULL;
    *program = (slv_program){rt, .declarations = rt->declarations, .runs_once = runs_once};
    it->c = (slv_compiler){rt, graph, program, .arena = &program->arena};
    /* Fresh pages would be a quarter of a regrid's time. */
    slv_hierarchy *hierarchy = it->c.hierarchy = slv_hierarchy_of(graph);
    if (hierarchy)
        it->c.scratch = hierarchy->scratch[0];
    const bool draws = slv_is_drawing(rt) && it->emits && !runs_once;
    if (draws) {
        free(graph->drawing);
        graph->drawing = NULL;
        it->drawing = open_memstream(&graph->drawing, &it->drawing_size);
    }
    bool compiled = (it->drawing || !draws) && try_compiling(it);
    compiled = (!it->drawing || fclose(it->drawing) == 0) && compiled;
    if (hierarchy)
        hierarchy->scratch[0] = it->c.scratch;
    else
        slv_arena_free(&it->c.scratch);
    for (int n = 0; hierarchy && n < SLV_MOST_PLANNERS; n++)
        slv_arena_empty(&hierarchy->scratch[n]);
    program->arena.escape = NULL;
    if (compiled)
        return program;
    free(graph->drawing);
    graph->drawing = NULL;
    slv_fail(rt, SLV_NO_MEMORY, "rank %d has no memory to compile graph \"%s\"", rt->rank,
             graph->name);
    slv_program_free(program);
    return NULL;
}

slv_program *slv_compile(slv_graph *graph, uint64_t *fingerprint)
{
    compilation it = {.emits = true};
    slv_program *program = compile_with(&it, graph, false);
    *fingerprint = it.c.fingerprint;
    return program;
}

bool slv_would_block_in_time(slv_graph *graph)
{
    slv_program *program = compile_with(&(compilation){0}, graph, false);
    const bool would = program && program->has_temporal_block;
    slv_program_free(program);
    return would;
}

slv_program *slv_open_for_one_use(slv_graph *graph, slv_op_builder *build, void *context)
{
    slv_program *program = compile_with(
        &(compilation){.build = build, .context = context, .emits = true}, graph, true);
    if (!slv_agree(graph->rt)) {
        slv_program_open(program);
        slv_program_reserve(program);
    }
    if (!slv_agree(graph->rt))
        return program;
    slv_program_free(program);
    return NULL;
}
