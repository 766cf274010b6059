#include "ups/tree.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_QUOTED_BYTES 80

__attribute__((format(printf, 2, 0))) static void append(char *text, const char *format,
                                                         va_list arguments)
{
    char *end = text + strlen(text);
    if (vsnprintf(end, UPS_TEXT_SIZE - (end - text), format, arguments) < 0)
        *end = '\0';
    while ((end = strpbrk(end, "\t\r\n"))) /* a message is one line */
        *end = ' ';
}

void ups_append(char text[UPS_TEXT_SIZE], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(text, format, arguments);
    va_end(arguments);
}

void ups_place(const ups_node *node, char place[UPS_TEXT_SIZE])
{
    place[0] = '\0';
    if (node && node->is_attribute)
        ups_append(place, "%s:%ld: <%s> %s=", node->file, node->line, node->parent->name,
                   node->name);
    else if (node)
        ups_append(place, "%s:%ld: <%s>", node->file, node->line, node->name);
}

static bool begin_refusal(const ups_node *node)
{
    if (!node || node->refusal[0])
        return false;
    ups_place(node, node->refusal);
    return true;
}

void ups_refuse(const ups_node *node, const char *format, ...)
{
    if (!begin_refusal(node))
        return;
    ups_append(node->refusal, " ");
    va_list arguments;
    va_start(arguments, format);
    append(node->refusal, format, arguments);
    va_end(arguments);
}

void ups_refuse_value(const ups_node *node, const char *format, ...)
{
    if (!begin_refusal(node))
        return;
    int shown = node->text_length < MAX_QUOTED_BYTES ? (int)node->text_length : MAX_QUOTED_BYTES;
    while ((node->text[shown] & 0xc0) == 0x80) /* don't cut a UTF-8 character in two */
        shown--;
    ups_append(node->refusal, "%s\"%.*s%s\" ", node->is_attribute ? "" : " ", shown, node->text,
               node->text[shown] ? "..." : "");
    va_list arguments;
    va_start(arguments, format);
    append(node->refusal, format, arguments);
    va_end(arguments);
}

const ups_node *ups_next(const ups_node *parent, const char *name, const ups_node *previous)
{
    if (!parent)
        return NULL;
    const ups_node *child = previous ? previous->next : parent->first_child;
    while (child && strcmp(child->name, name) != 0)
        child = child->next;
    return child;
}

const ups_node *ups_optional(const ups_node *parent, const char *name)
{
    const ups_node *first = ups_next(parent, name, NULL);
    if (first)
        ups_refuse(ups_next(parent, name, first),
                   "appears twice in <%s>, which takes one; the first is at %s:%ld", parent->name,
                   first->file, first->line);
    return first;
}

const ups_node *ups_required(const ups_node *parent, const char *name)
{
    const ups_node *child = ups_optional(parent, name);
    if (!child)
        ups_refuse(parent, "has no %s", name);
    return child;
}

void ups_exclusive(const ups_node *first, const ups_node *second)
{
    if (first)
        ups_refuse(second, "conflicts with %s at %s:%ld; give one of them", first->name,
                   first->file, first->line);
}

void ups_free(ups_node *node)
{
    while (node) {
        if (node->first_child) { /* the children join the queue */
            node->last_child->next = node->next;
            node->next = node->first_child;
        }
        ups_node *next = node->next;
        free(node->name);
        free(node->file);
        free(node->text);
        free(node);
        node = next;
    }
}
