#include "scheduler/archive/changes.h"

#include "runtime/runtime.h"
#include "scheduler/archive/constants.h"
#include "scheduler/archive/level_facts.h"
#include "scheduler/archive/settings.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    DIFFERENCES_SHOWN = 4
};

/* A parameter may come from a sum, whose last bits depend on the layout. */
#define ROUNDING 1e-12

typedef struct differences {
    int count;
    char text[SLV_MESSAGE_SIZE];
} differences;

typedef struct changes {
    differences of_resolution, of_physics, of_shape; /* as in slv_change */
    differences unsure;
} changes;

static void note(differences *found, const char *key, const char *saved, const char *present)
{
    if (++found->count > DIFFERENCES_SHOWN)
        return;
    slv_append_text(found->text, sizeof found->text, "%s%s is %s there, and %s here",
                    found->text[0] ? "; " : "", key, saved, present);
}

static const char *and_more(const differences *found)
{
    return found->count > DIFFERENCES_SHOWN ? "; and more" : "";
}

static slv_change kind_of(const char *key, const json_t *saved, const json_t *present)
{
    if (slv_is_fact_of_levels(key))
        return slv_change_of_levels(key, json_string_value(saved), json_string_value(present));
    const bool of_shape = slv_starts_with(key, "axis ") ||
                          (slv_starts_with(key, "variable ") &&
                           ((saved && present) || strstr(key, "\" of particles \"")));
    return of_shape ? SLV_OF_SHAPE : SLV_OF_PHYSICS;
}

static bool is_optional(const char *key)
{
    return !strcmp(key, SLV_SEED_KEY) || slv_starts_with(key, SLV_SUBJECT_KEY) ||
           slv_starts_with(key, SLV_SOURCE_KEY) || slv_starts_with(key, SLV_FLUX_KEY) ||
           slv_starts_with(key, SLV_COMPONENT_KEY);
}

static const char *text_of(const json_t *value, slv_short_text *room)
{
    *room = slv_number_text(json_number_value(value));
    return json_is_string(value)   ? json_string_value(value)
           : json_is_number(value) ? room->text
           : value                 ? "given"
                                   : "absent";
}

static void compare(changes *found, const char *key, const json_t *saved, const json_t *present)
{
    if (json_is_object(saved) && json_is_object(present)) {
        const slv_comparison it = slv_compare_constants(saved, present);
        if (it.likeness != SLV_ALIKE)
            note(it.likeness == SLV_UNLIKE ? &found->of_physics : &found->unsure, key,
                 it.saved.text, it.present.text);
        return;
    }
    const double there = json_number_value(saved);
    const bool close = json_is_number(saved) && json_is_number(present) &&
                       fabs(json_number_value(present) - there) <= ROUNDING * fabs(there);
    if (close || json_equal(saved, present) || (!(saved && present) && is_optional(key)))
        return;
    slv_short_text room[2];
    differences *const lists[] = {&found->of_resolution, &found->of_physics, &found->of_shape};
    note(lists[kind_of(key, saved, present)], key, text_of(saved, &room[0]),
         text_of(present, &room[1]));
}

/* Lets go of `present`. */
static void compare_all(changes *found, json_t *saved, json_t *present)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(present, key, value)
    {
        compare(found, key, json_object_get(saved, key), value);
    }
    json_object_foreach(saved, key, value)
    {
        if (!json_object_get(present, key))
            compare(found, key, value, NULL);
    }
    json_decref(present);
}

static void find_changes(changes *found, const slv_problem *problem, const json_t *manifest)
{
    json_t *facts = json_object_get(manifest, "problem");
    json_t *settings = json_object_get(manifest, "settings");
    if (!settings)
        slv_drop_internal_facts(problem, facts);
    compare_all(found, facts, slv_problem_facts(problem));
    if (settings)
        compare_all(found, settings, slv_problem_settings(problem));
}

static void refuse(slv_runtime *rt, const char *path, const differences *found, const char *advice)
{
    slv_fail(rt, SLV_BAD_INPUT, "%s is a checkpoint of another problem: %.1500s%s%s", path,
             found->text, and_more(found), advice);
}

static bool judge(const slv_problem *problem, const json_t *manifest, const char *path)
{
    slv_runtime *rt = problem->rt;
    const bool allowed = rt->options.files.allow_changes;
    const char *unsaved = json_string_value(json_object_get(manifest, "unsaved"));
    changes found = {0};
    find_changes(&found, problem, manifest);
    if (found.of_shape.count > 0)
        refuse(rt, path, &found.of_shape, "");
    else if (unsaved && !allowed)
        slv_fail(rt, SLV_BAD_INPUT,
                 "%s lacks %s, which a callback declared. Declare state before slv_run, so that it "
                 "is saved; --allow-changes goes on without it",
                 path, unsaved);
    else if (found.of_physics.count > 0 && !allowed)
        refuse(rt, path, &found.of_physics,
               ". Give the first job's flags again, or --allow-changes if this is meant");
    if (slv_failure(rt))
        return false;

    if (found.of_resolution.count > 0)
        slv_tell(rt, "note", "going on from %s with other refinement: %s%s", path,
                 found.of_resolution.text, and_more(&found.of_resolution));
    if (found.of_physics.count > 0)
        slv_tell(rt, "note", "going on from %s with changes: %s%s", path, found.of_physics.text,
                 and_more(&found.of_physics));
    if (found.unsure.count > 0)
        slv_tell(rt, "warning",
                 "going on from %s, though %s%s. That is taken for padding, since no member of "
                 "the constant is known to lie there",
                 path, found.unsure.text, and_more(&found.unsure));
    const bool has_settings = json_object_get(manifest, "settings") != NULL;
    if (!has_settings)
        slv_tell(rt, "note",
                 "%s is from a release that did not record constants and the time step's rule, so "
                 "those are not compared",
                 path);
    return found.of_physics.count > 0;
}

/* Only rank 0 compares, since a constant may depend on the rank. */
bool slv_judge_changes(const slv_problem *problem, const json_t *manifest, const char *path)
{
    slv_runtime *rt = problem->rt;
    int changed = rt->rank == 0 && judge(problem, manifest, path);
    SLV_MPI(MPI_Bcast(&changed, 1, MPI_INT, 0, rt->comm));
    return !slv_agree(rt) && changed;
}
