#include "datawarehouse/files/series.h"

#include "runtime/failure.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void check_memory(slv_runtime *rt, bool enough)
{
    if (!enough)
        slv_fail(rt, SLV_NO_MEMORY, "there is no memory for the index of the output");
}

static void drop_after(slv_series *series, int64_t last_step)
{
    for (size_t count = json_array_size(series->files); count > 0; count--) {
        const char *name =
            json_string_value(json_object_get(json_array_get(series->files, count - 1), "name"));
        if (name && slv_step_of_name(name, series->ending.text) <= last_step)
            return;
        json_array_remove(series->files, count - 1);
    }
}

void slv_series_open(slv_runtime *rt, slv_series *series, const char *folder, const char *particles,
                     int64_t last_step)
{
    const slv_path path =
        particles ? slv_path_of(rt, "%s/" SLV_CLOUD_SERIES_NAME("%s"), folder, particles)
                  : slv_path_of(rt, "%s/" SLV_SERIES_NAME, folder);
    series->path = path;
    series->ending = particles ? slv_path_of(rt, SLV_CLOUD_ENDING("%s"), particles)
                               : (slv_path){SLV_IMAGE_ENDING};
    json_t *index = json_load_file(path.text, 0, NULL);
    json_t *files = json_object_get(index, "files");
    if (!json_is_array(files) && access(path.text, F_OK) == 0)
        slv_tell(rt, "warning", "%s cannot be read, so it will list only the steps from now on",
                 path.text);
    series->files = json_is_array(files) ? json_incref(files) : json_array();
    json_decref(index);
    check_memory(rt, series->files != NULL);
    drop_after(series, last_step);
}

void slv_series_add(slv_runtime *rt, slv_series *series, int64_t step, double time)
{
    drop_after(series, step - 1);
    const slv_path image = slv_step_path(rt, "", step, series->ending.text);
    json_t *entry = json_pack("{ss sf}", "name", image.text + strlen("/"), "time", time);
    check_memory(rt, json_array_append_new(series->files, entry) == 0);
    json_t *index = json_pack("{ss sO}", "file-series-version", "1.0", "files", series->files);
    char *text = json_dumps(index, JSON_INDENT(1) | JSON_REAL_PRECISION(17));
    check_memory(rt, text != NULL);
    if (text && !slv_failure(rt))
        slv_disk_replace(rt, series->path.text, text);
    free(text);
    json_decref(index);
}

void slv_series_close(slv_series *series)
{
    json_decref(series->files);
    series->files = NULL;
}
