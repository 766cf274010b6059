/* Which elements and attributes an input file may hold, and where. */
#ifndef APPS_UPS_SCHEMA_H
#define APPS_UPS_SCHEMA_H

#include <selvedge/core.h>

SLV_BEGIN_C

#define UPS_ROOT "Uintah_specification"

typedef enum ups_content {
    UPS_ELEMENTS,
    UPS_VALUE,
    UPS_UNREAD,            /* anything: the block changes no result */
    UPS_UNCHECKED_ELEMENTS /* any elements, which the block's reader checks */
} ups_content;

typedef struct ups_rule {
    const char *name; /* "element", or "parent/element" if its meaning depends on its place */
    ups_content content;
    const char *attributes; /* lists, as messages print them: "one, two" */
    const char *elements;
} ups_rule;

/* A component's own rules, which end with one without a name, go before the common ones. `own` and
 * `parent` may be NULL. */
const ups_rule *ups_rule_for(const ups_rule *own, const char *parent, const char *element);

bool ups_list_has(const char *list, const char *name);

SLV_END_C

#endif
