#include "runtime/comm/delegate.h"

#include "runtime/comm/tree.h"
#include "runtime/runtime.h"

#include <pthread.h>
#include <string.h>

/* A list is a row of entries, each a part's number and its value. It ends at a number of 0. */
typedef uint64_t word;

struct slv_delegate {
    MPI_Comm comm;
    slv_merger merger;
    size_t bytes;
    size_t entry_words;
    size_t list_words;
    word *own;
    word *result;
    word *joined;
    MPI_Datatype type;
    MPI_Op operation;
    MPI_Request request;
};

/* MPI tells an operation nothing but its datatype, which therefore carries the delegate. */
static int delegate_key = MPI_KEYVAL_INVALID;
static pthread_once_t key_made = PTHREAD_ONCE_INIT;

static int free_key(MPI_Comm self, int own_key, void *value, void *state)
{
    (void)self, (void)own_key, (void)value, (void)state;
    return MPI_Type_free_keyval(&delegate_key);
}

/* It serves every runtime, so it is freed with MPI_COMM_SELF's attributes, as MPI ends. */
static void make_key(void)
{
    SLV_MPI(MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &delegate_key,
                                   NULL));
    int at_end = MPI_KEYVAL_INVALID;
    SLV_MPI(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_key, &at_end, NULL));
    SLV_MPI(MPI_Comm_set_attr(MPI_COMM_SELF, at_end, NULL));
    SLV_MPI(MPI_Comm_free_keyval(&at_end));
}

/* Adds a list to the entries of `joined` before `end`, and returns their new end. */
static word *push_list(const slv_delegate *it, word *end, const word *list)
{
    const size_t step = it->entry_words;
    for (const word *entry = list; entry < list + it->list_words && *entry; entry += step) {
        const word *right = entry;
        for (; *right % 2 && end > it->joined && *(end - step) == *right - 1; right = end) {
            end -= step;
            it->merger.function(it->merger.context, end + 1, right + 1, it->bytes);
            *end /= 2;
        }
        memmove(end, right, step * sizeof *end);
        end += step;
    }
    return end;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is MPI's */
static void join_lists(void *lower, void *higher, int *count, MPI_Datatype *type)
{
    slv_delegate *it = NULL;
    int found = 0;
    SLV_MPI(MPI_Type_get_attr(*type, delegate_key, (void *)&it, &found));
    if (*count == 0)
        return;
    const word *end = push_list(it, push_list(it, it->joined, lower), higher);
    const size_t used = (size_t)(end - it->joined);
    memcpy(higher, it->joined, used * sizeof *end);
    memset((word *)higher + used, 0, (it->list_words - used) * sizeof *end);
}

/* A run of ranks has at most two parts on each level below the top. */
static size_t most_parts(int ranks)
{
    size_t levels = 1;
    while ((ranks - 1) >> levels)
        levels++;
    return 2 * levels;
}

slv_delegate *slv_delegate_open(slv_runtime *rt, slv_arena *arena, slv_merger merger, size_t bytes)
{
    const size_t entry_words = 1 + (bytes + sizeof(word) - 1) / sizeof(word);
    const size_t list_words = most_parts(rt->ranks) * entry_words;
    if (list_words > (size_t)rt->options.max_message_bytes / sizeof(word))
        return NULL;
    slv_delegate *it = SLV_NEW(arena, slv_delegate, 1);
    *it = (slv_delegate){rt->comm, merger, bytes, entry_words, list_words, .own = NULL};
    it->own = SLV_NEW(arena, word, list_words);
    it->result = SLV_NEW(arena, word, list_words);
    it->joined = SLV_NEW(arena, word, list_words);
    it->own[0] = slv_leaf(arena, rt->rank, rt->ranks, NULL)->parts.items[0];

    pthread_once(&key_made, make_key);
    SLV_MPI(MPI_Type_contiguous((int)list_words, MPI_UINT64_T, &it->type));
    SLV_MPI(MPI_Type_commit(&it->type));
    SLV_MPI(MPI_Type_set_attr(it->type, delegate_key, it));
    SLV_MPI(MPI_Op_create(join_lists, false, &it->operation));
    return it;
}

void slv_delegate_close(slv_delegate *delegate)
{
    SLV_MPI(MPI_Op_free(&delegate->operation));
    SLV_MPI(MPI_Type_free(&delegate->type));
}

void slv_delegate_start(slv_delegate *delegate, const void *terms)
{
    memcpy(delegate->own + 1, terms, delegate->bytes);
    SLV_MPI(MPI_Iallreduce(delegate->own, delegate->result, 1, delegate->type, delegate->operation,
                           delegate->comm, &delegate->request));
}

bool slv_delegate_done(slv_delegate *delegate, void *values)
{
    int done = 0;
    SLV_MPI(MPI_Test(&delegate->request, &done, MPI_STATUS_IGNORE));
    if (done)
        memcpy(values, delegate->result + 1, delegate->bytes);
    return done != 0;
}
