#include "scheduler/emit/regions.h"

#include "scheduler/emit/loops.h"
#include "scheduler/emit/reductions.h"
#include "scheduler/emit/transfers.h"

#include <assert.h>

/* The verdict is a copy of the first word, made once every tile of the first run has had its say.
 */
enum {
    SOUND,
    VERDICT,
    WORDS
};

typedef struct slv_redo {
    slv_buffer *words;
    enum {
        PREPARING,
        FIRST_RUN,
        SECOND_RUN
    } phase;
    SLV_LIST(slv_guarded *) first_run;
    int repeated;
} slv_redo;

/* Sets the first word in each of the region's spaces, or copies it to the verdict. */
static void set_word(slv_emitter *e, const slv_op *op, int word)
{
    const slv_layout *layout = op->grid->layout;
    unsigned spaces = 0;
    for (int array = 0; array < layout->array_count; array++)
        spaces |= slv_space_bit(slv_space_of_array(op->where, layout, array));
    const slv_copy copy = {word == VERDICT ? SLV_COPY_PLAIN : SLV_COPY_FILL, .offset = 1};
    for (slv_space space = 0; space < SLV_SPACES; space++) {
        if (!(spaces & slv_space_bit(space)))
            continue;
        slv_node *node =
            slv_emit_span(e, copy, e->redo->words, space, slv_span(word, 1), SOUND - word);
        slv_writes(e, node, e->redo->words, space, slv_span(0, WORDS));
    }
}

void slv_emit_region(slv_emitter *e, const slv_op *op)
{
    slv_redo redo = {.words = slv_buffer_like(e, slv_array_packed(SLV_INT, 1, slv_span(0, WORDS)),
                                              "the region's verdict")};
    e->redo = &redo;
    slv_begin_label(e, SLV_DOING_HALOS, "save the region's inputs");
    set_word(e, op, SOUND);
    slv_emit_ops(e, op->prologue);

    const slv_tally_marks *marks = slv_mark_tallies(e);
    redo.phase = FIRST_RUN;
    slv_emit_ops(e, op->body);
    slv_rewind_tallies(e, marks);

    redo.phase = PREPARING;
    slv_begin_label(e, SLV_DOING_HALOS, "judge the region");
    set_word(e, op, VERDICT);
    redo.phase = SECOND_RUN;
    slv_emit_ops(e, op->undo);
    slv_emit_ops(e, op->body);
    assert(redo.repeated == redo.first_run.count);
    e->redo = NULL;
}

bool slv_join_region(slv_emitter *e, slv_body *body)
{
    slv_redo *redo = e->redo;
    slv_node *node = &body->node;
    if (!redo)
        return false;
    slv_guard *guard = &body->guarded->guard;
    if (redo->phase == SECOND_RUN) {
        guard->first_try = 1;
        redo->first_run.items[redo->repeated++]->second_run = body->guarded;
        return true;
    }
    guard->end_try = 1;
    slv_relocate(e, &node->relocations, (void *)&guard->sound, redo->words, node->space,
                 SOUND * sizeof(int));
    slv_reads(e, node, redo->words, node->space, slv_span(SOUND, 1)); /* so that tiles overlap */
    SLV_APPEND(e->scratch, redo->first_run, body->guarded);
    return false;
}

bool slv_bind_verdict(slv_emitter *e, slv_node *node, const int **halted)
{
    /* The words are set in a halted pass too, or it would follow the verdict of the last. */
    if (!e->redo || e->redo->phase != SECOND_RUN)
        return e->redo && e->redo->phase == PREPARING;
    slv_relocate(e, &node->relocations, (void *)halted, e->redo->words, node->space,
                 VERDICT * sizeof(int));
    slv_reads(e, node, e->redo->words, node->space, slv_span(VERDICT, 1));
    return true;
}
