#include "scheduler/archive/used_settings.h"

#include "datawarehouse/files/folder.h"
#include "runtime/runtime.h"
#include "runtime/settings/config.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

void slv_save_settings(slv_runtime *rt, const char *folder, int64_t resumed_step)
{
    const slv_path path = slv_path_of(rt, "%s/" SLV_SETTINGS_STEM ".yaml", folder);
    const bool changed = rt->options.files.allow_changes;

    /* The steps so far followed other settings. A second restart from this step keeps the first's
     * copy, since what came after the step is being replaced. */
    if (changed && resumed_step >= 0) {
        const slv_path earlier = slv_path_of(
            rt, "%s/" SLV_SETTINGS_STEM ".until_%06" PRId64 ".yaml", folder, resumed_step);
        if (access(path.text, F_OK) == 0 && access(earlier.text, F_OK) != 0)
            slv_disk_rename(rt, path.text, earlier.text);
    }

    const slv_runtime_info info = slv_runtime_describe(rt);
    char comments[320];
    snprintf(comments, sizeof comments,
             "# To repeat the run, give this file to --config.\n"
             "# Selvedge " SLV_VERSION ", ranks %d, threads %d, device %s\n%s",
             info.ranks, info.threads, info.device,
             changed ? "# It went on from a checkpoint with --allow-changes, so its earlier "
                       "steps had other settings.\n"
                     : "");
    const char *text = slv_config_text(rt, comments);
    if (!slv_failure(rt))
        slv_disk_replace(rt, path.text, text);
}
