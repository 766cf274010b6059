#include "scheduler/archive/restart.h"

#include "datawarehouse/files/folder.h"
#include "runtime/runtime.h"
#include "scheduler/archive/file_settings.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool names_a_file(const char *path)
{
    const char *ending = strrchr(path, '.');
    struct stat status;
    return stat(path, &status) == 0 ? !S_ISDIR(status.st_mode)
                                    : ending && strcmp(ending, SLV_CHECKPOINT_ENDING) == 0;
}

/* Of FOLDER/checkpoints/step_N.h5, or "" for a file that has been moved or renamed. */
static slv_path folder_around(slv_runtime *rt, const char *file)
{
    slv_path whole = {""};
    const char *name = realpath(file, whole.text) ? strrchr(whole.text, '/') + 1 : "";
    const int64_t step = slv_step_of_name(name, SLV_CHECKPOINT_ENDING);
    slv_path copy = whole;
    const slv_path folder = slv_path_of(rt, "%s", dirname(dirname(copy.text)));
    const bool in_place =
        step >= 0 && strcmp(slv_checkpoint_path(rt, folder.text, step).text, whole.text) == 0;
    return in_place ? folder : (slv_path){""};
}

static void locate(slv_runtime *rt, slv_restart *restart)
{
    const char *given = rt->options.files.restart;
    struct {
        bool is_file;
        slv_path folder;
    } found = {rt->rank == 0 && names_a_file(given), {""}};
    if (found.is_file)
        found.folder = folder_around(rt, given);
    SLV_MPI(MPI_Bcast(&found, sizeof found, MPI_BYTE, 0, rt->comm));
    *restart = (slv_restart){.folder = given, .oldest_damaged = INT64_MAX};
    if (found.is_file) {
        restart->file = given;
        restart->folder = found.folder.text[0] ? slv_adopt_text(rt, found.folder.text) : NULL;
    }
}

/* An old checkpoint does not say how many were to be kept, so no fewer are than there are now. */
static void inherit(const slv_restart *restart, slv_problem *problem, const json_t *saved)
{
    slv_runtime *rt = problem->rt;
    slv_file_options *flags = &rt->options.files;
    slv_inherit_file_settings(rt, &problem->files, saved);
    if (saved || !restart->folder || flags->checkpoints_kept || problem->files.checkpoints_kept)
        return;
    const int64_t count = slv_checkpoints_before(rt, restart->folder, INT64_MAX).count;
    if (count > SLV_DEFAULT_CHECKPOINTS_KEPT)
        flags->checkpoints_kept = count;
}

/* `step` is the one in the file's name, or -1. */
static slv_moment try_checkpoint(const slv_restart *restart, slv_problem *problem, const char *path,
                                 int64_t step, int64_t run)
{
    slv_runtime *rt = problem->rt;
    slv_hdf file;
    slv_hdf_open(&file, rt, path);
    json_t *manifest = slv_checkpoint_manifest(&file);
    const slv_moment made = slv_moment_of(manifest);
    if (manifest && (step < 0 ? slv_hdf_count(&file, "step", made.step) : step) != made.step)
        slv_fail(rt, SLV_SYSTEM_FAILED, "cannot read %s: it holds step %" PRId64, path, made.step);
    if (!slv_agree(rt) && made.run == run)
        slv_state_load(problem, &file, manifest);
    slv_hdf_close(&file);
    if (!slv_agree(rt) && made.run <= run)
        inherit(restart, problem, json_object_get(manifest, "files"));
    json_decref(manifest);
    return made;
}

static slv_moment try_the_newest(slv_restart *restart, slv_problem *problem, int64_t run)
{
    slv_runtime *rt = problem->rt;
    const char *folder = restart->folder;
    for (int64_t step = 0;
         (step = slv_checkpoints_before(rt, folder, restart->oldest_damaged).newest) >= 0;) {
        const slv_moment made =
            try_checkpoint(restart, problem, slv_checkpoint_path(rt, folder, step).text, step, run);
        if (slv_agree(rt) != SLV_SYSTEM_FAILED)
            return made;
        if (rt->rank == 0)
            slv_tell(rt, "warning", "the checkpoint of step %" PRId64 " is damaged: %s", step,
                     slv_failure_message(rt));
        slv_failure_clear(rt);
        restart->oldest_damaged = step;
    }
    slv_fail(rt, SLV_BAD_INPUT, "--restart: %s holds no checkpoint%s",
             slv_checkpoint_folder(rt, folder).text,
             restart->oldest_damaged == INT64_MAX ? "" : " that is whole");
    return (slv_moment){0};
}

slv_moment slv_restart_load(slv_restart *restart, slv_problem *problem, int64_t run)
{
    slv_runtime *rt = problem->rt;
    slv_moment found = {0};
    if (restart->refusal) {
        slv_fail(rt, SLV_BAD_INPUT, "%s", restart->refusal);
        return found;
    }
    if (!restart->file && !restart->folder)
        locate(rt, restart);
    if (!slv_agree(rt))
        found = restart->file ? try_checkpoint(restart, problem, restart->file, -1, run)
                              : try_the_newest(restart, problem, run);
    if (slv_agree(rt)) {
        const char *copy = slv_adopt_text(rt, slv_failure_message(rt));
        restart->refusal = copy ? copy : "--restart was refused";
    }
    return found;
}

/* Going on from an older checkpoint would replace good files, so that takes --overwrite. */
bool slv_restart_stays(slv_runtime *rt, const slv_restart *restart, int64_t step)
{
    const slv_file_options *flags = &rt->options.files;
    if (!restart->folder || (flags->output && !slv_same_folder(rt, flags->output, restart->folder)))
        return false;
    return !restart->file || flags->overwrite ||
           slv_checkpoints_before(rt, restart->folder, INT64_MAX).newest <= step;
}
