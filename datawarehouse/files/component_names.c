#include "datawarehouse/files/component_names.h"

#include "datawarehouse/files/names.h"
#include "runtime/runtime.h"

#include <stdlib.h>
#include <string.h>

static const char attribute_name[] = "component_names";

static slv_name name_in_file(const slv_var *var, int component)
{
    return slv_escape(var->component_names[component], "");
}

static size_t longest_name(const slv_var *var)
{
    int longest = 0;
    for (int n = 0; var->component_names && n < var->components; n++)
        longest = slv_max(longest, (int)strlen(name_in_file(var, n).text));
    return (size_t)longest;
}

int64_t slv_component_names_bytes(const slv_var *var)
{
    return (int64_t)longest_name(var) * var->components;
}

void slv_component_names_write(const slv_hdf *file, hid_t dataset, const slv_var *var)
{
    const size_t width = longest_name(var);
    if (width == 0)
        return;
    char *texts = slv_calloc(file->rt, (size_t)var->components, width);
    for (int n = 0; texts && n < var->components; n++) {
        const slv_name name = name_in_file(var, n);
        memcpy(texts + n * width, name.text, strlen(name.text));
    }
    if (!slv_agree(file->rt)) {
        const hid_t type = slv_hdf_text_type(file, width);
        slv_hdf_put(file, dataset, attribute_name, type, var->components, texts);
        slv_hdf_release(file, type);
    }
    free(texts);
}

void slv_component_names_check(const slv_hdf *file, hid_t dataset, const char *path,
                               const slv_var *var)
{
    if (!var->component_names || H5Aexists(dataset, attribute_name) <= 0)
        return;
    const hid_t type = slv_hdf_text_type(file, sizeof(slv_name));
    slv_name *found = slv_calloc(file->rt, (size_t)var->components, sizeof *found);
    const bool read =
        found && slv_hdf_read(file, dataset, ".", attribute_name, type, var->components, found);
    for (int n = 0; read && n < var->components && !slv_failure(file->rt); n++)
        if (strcmp(found[n].text, name_in_file(var, n).text) != 0)
            slv_fail(
                file->rt, SLV_BAD_INPUT,
                "component %d of %s in %s is \"%.200s\", but that of \"%s\" is \"%s\"; to load "
                "it all the same, leave the variable's components without names",
                n, path, file->path.text, found[n].text, var->name, var->component_names[n]);
    free(found);
    slv_hdf_release(file, type);
}
