/* Fills tables of slv_flag from text. A bad value is a recorded failure. */
#ifndef SLV_RUNTIME_SETTINGS_FLAGS_H
#define SLV_RUNTIME_SETTINGS_FLAGS_H

#include <selvedge/runtime.h>

enum {
    SLV_MAX_FLAGS = 256
};

/* The flags that can be given by name. */
typedef struct slv_flag_set {
    const slv_flag *flags[SLV_MAX_FLAGS];
    int count;
    const slv_flag *operand; /* takes the word that is no flag; may be NULL */
} slv_flag_set;

/* A value that was given to a flag. */
typedef struct slv_setting {
    struct slv_setting *next;
    const slv_flag *flag;
    const char *text;
    const char *source; /* for messages, such as "--cells" or "run.yaml:3: cells" */
} slv_setting;

/* Those of one source, in order. They live as long as the runtime. */
typedef struct slv_settings {
    slv_setting *first;
    slv_setting *last;
} slv_settings;

/* A table may be NULL, here and below. */
const slv_flag *slv_flag_in_table(const slv_flag *table, const char *name);
const slv_flag *slv_flag_in_set(const slv_flag_set *known, const char *name);

/* Of two tables' flags with one name, the earlier table's stays. */
void slv_flags_add(slv_runtime *rt, slv_flag_set *known, const slv_flag *table);

/* Records a failure that suggests the nearest name. `place` is such as "run.yaml:3: ", or "" on the
 * command line, where `dashes` came before the name. */
void slv_refuse_unknown_flag(slv_runtime *rt, const slv_flag_set *known, const char *place,
                             const char *dashes, const char *name);

/* Keeps a copy of `source`, but not of `text`. */
void slv_settings_add(slv_runtime *rt, slv_settings *to, const slv_flag *flag, const char *text,
                      const char *source);

/* The first for this flag, from `from` on; or NULL. */
const slv_setting *slv_setting_of(const slv_setting *from, const slv_flag *flag);

/* --some-flag is read from SLV_SOME_FLAG. */
void slv_settings_from_environment(slv_runtime *rt, const slv_flag *table, slv_settings *to);
void slv_settings_from_command_line(slv_runtime *rt, const slv_runtime_desc *desc,
                                    const slv_flag_set *known, slv_settings *to);

/* Sets the flags' targets. The values of a flag that repeats replace all that it had. */
void slv_settings_apply(slv_runtime *rt, const slv_settings *settings);

/* Prints the lines of --help for those of the table's flags that are in the set. */
void slv_flags_print(const slv_flag_set *known, const slv_flag *table);

#endif
