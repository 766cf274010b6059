/* The YAML files of --config: reading one, and writing the one that repeats a run. */
#ifndef SLV_RUNTIME_SETTINGS_CONFIG_H
#define SLV_RUNTIME_SETTINGS_CONFIG_H

#include "runtime/settings/flags.h"

#define SLV_CONFIG_FLAG "config"

/* The key of the folder that the relative paths of input files start from. */
#define SLV_STARTED_IN "started-in"

/* The tag of a value in hexadecimal. YAML is Unicode, but a file's name may be any bytes. */
#define SLV_BYTES_TAG "!bytes"

enum {
    SLV_MOST_CONFIGS = 8,
    SLV_MOST_CONFIG_BYTES = 1 << 20
};

/* Rank 0 reads its `path`, and every rank gets the settings. False if that path is NULL, or after
 * an agreed failure. Collective. */
bool slv_config_read(slv_runtime *rt, const char *path, const slv_flag_set *known,
                     slv_settings *to);

/* Notes the sources, which have been applied in order, while the program's flags still exist.
 * A restart may later set those of `inherited` that none of them gave. */
void slv_config_record(slv_runtime *rt, const slv_flag_set *known, const slv_flag_set *inherited,
                       const slv_settings *sources, int count);

/* A file with all those settings, which lives as long as the runtime. NULL is a recorded failure.
 */
const char *slv_config_text(slv_runtime *rt, const char *comments);

#endif
