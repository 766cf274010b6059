/* An input file as a tree, with its includes in place.
 *
 * As in the library, the first refusal sticks and functions accept the NULL nodes that follow
 * from it, or from an optional element that is absent. So readers check once, at the end.
 */
#ifndef APPS_UPS_TREE_H
#define APPS_UPS_TREE_H

#include "ups/schema.h"
#include "ups/ups.h"

SLV_BEGIN_C

#define UPS_BLANKS " \t\r\n"

/* An element or an attribute. */
typedef struct ups_node {
    char *name;
    char *file;
    long line;
    bool is_attribute;
    bool is_unread; /* a block whose contents were passed over */
    char *text;     /* never NULL, and without blanks at its ends */
    size_t text_length;

    char *refusal; /* the whole tree's, of UPS_TEXT_SIZE bytes */
    struct ups_node *parent;
    struct ups_node *first_child;
    struct ups_node *last_child;
    struct ups_node *next;
} ups_node;

/* Returns the root, or NULL with the reason in `refusal`. `rules` are a component's own, or NULL.
 */
ups_node *ups_load(const char *path, const ups_rule *rules, char refusal[UPS_TEXT_SIZE]);

/* The same, passing over every block but <SimulationComponent>, which decides the rules. */
ups_node *ups_load_component(const char *path, char refusal[UPS_TEXT_SIZE]);

void ups_free(ups_node *node);

/* The only child of this name, or NULL. A second one is refused. */
const ups_node *ups_optional(const ups_node *parent, const char *name);

/* The same, but refuses the parent if there is none. */
const ups_node *ups_required(const ups_node *parent, const char *name);

/* The child of this name that follows `previous`, or the first if that is NULL. */
const ups_node *ups_next(const ups_node *parent, const char *name, const ups_node *previous);

/* Refuses any element of a UPS_UNCHECKED_ELEMENTS block that is not in the list. */
void ups_allow_only(const ups_node *block, const char *list);

/* Refuses `second` if `first` is there too. */
void ups_exclusive(const ups_node *first, const ups_node *second);

/* Writes "FILE:LINE: <element>", or "FILE:LINE: <element> attribute=". */
void ups_place(const ups_node *node, char place[UPS_TEXT_SIZE]);

/* Records the node's place, followed by the words. */
void ups_refuse(const ups_node *node, const char *format, ...) SLV_PRINTF(2);

/* The same, quoting the node's value in between. */
void ups_refuse_value(const ups_node *node, const char *format, ...) SLV_PRINTF(2);

/* Adds to a text, and cuts what does not fit. */
void ups_append(char text[UPS_TEXT_SIZE], const char *format, ...) SLV_PRINTF(2);

SLV_END_C

#endif
