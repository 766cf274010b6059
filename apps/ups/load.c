/* Builds the tree from XML: follows includes, and refuses what the schema does not list. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ups/schema.h"
#include "ups/shapes.h"
#include "ups/tree.h"
#include "ups/xml.h"

#define SCHEMA_HINTS "http://www.w3.org/2001/XMLSchema-instance"

typedef struct loader {
    char *refusal;
    const ups_rule *rules;
    bool component_only;
    const char *path; /* of the file that is being copied */
    int depth;
    int includes;
    int64_t total_bytes;
} loader;

static void run_out_of_memory(const loader *in)
{
    if (!in->refusal[0])
        ups_append(in->refusal, "out of memory while reading %s", in->path);
}

static ups_node *add_node(const loader *in, ups_node *parent, const xmlChar *name, long line)
{
    ups_node *node = malloc(sizeof *node);
    if (node)
        *node = (ups_node){.name = strdup((const char *)name),
                           .file = strdup(in->path),
                           .line = line,
                           .text = strdup(""),
                           .refusal = in->refusal,
                           .parent = parent};
    if (!node || !node->name || !node->file || !node->text) {
        ups_free(node);
        run_out_of_memory(in);
        return NULL;
    }
    if (parent) {
        *(parent->last_child ? &parent->last_child->next : &parent->first_child) = node;
        parent->last_child = node;
    }
    return node;
}

/* To Uintah, two labels of shapes differ even if only their blanks do. */
static bool keeps_blanks(const ups_node *node)
{
    return node->is_attribute && ups_list_has(UPS_SHAPE_NAMES, node->parent->name);
}

/* Comments may cut a value into several pieces. */
static void add_text(const loader *in, ups_node *node, const xmlNode *piece)
{
    if (piece->type == XML_ENTITY_REF_NODE)
        ups_refuse(node, "uses the entity &%s;, and entities are not supported", piece->name);
    if ((piece->type != XML_TEXT_NODE && piece->type != XML_CDATA_SECTION_NODE) || !piece->content)
        return;

    const char *text = (const char *)piece->content;
    if (node->text_length == 0 && !keeps_blanks(node))
        text += strspn(text, UPS_BLANKS);
    const size_t length = strlen(text);
    char *longer = realloc(node->text, node->text_length + length + 1);
    if (!longer) {
        run_out_of_memory(in);
        return;
    }
    memcpy(longer + node->text_length, text, length + 1);
    node->text = longer;
    node->text_length += length;
}

static void trim_text(ups_node *node)
{
    while (node->text_length > 0 && strchr(UPS_BLANKS, node->text[node->text_length - 1]))
        node->text[--node->text_length] = '\0';
}

static void refuse_unlisted(const ups_node *node, const char *list)
{
    if (!ups_list_has(list, node->name))
        ups_refuse(node, "is misspelt or not supported; <%s> takes %s%s", node->parent->name,
                   *list ? "" : (node->is_attribute ? "no attributes" : "no elements"), list);
}

void ups_allow_only(const ups_node *block, const char *list)
{
    for (const ups_node *each = block ? block->first_child : NULL; each; each = each->next)
        if (!each->is_attribute && strcmp(each->name, "include") != 0)
            refuse_unlisted(each, list);
}

static const ups_rule *rule_of(const loader *in, const ups_node *node)
{
    return ups_rule_for(in->rules, node->parent ? node->parent->name : NULL, node->name);
}

static void copy_attributes(const loader *in, ups_node *node, const xmlNode *from, const char *list)
{
    for (const xmlAttr *each = from->properties; each && !in->refusal[0]; each = each->next) {
        if (each->ns && xmlStrEqual(each->ns->href, (const xmlChar *)SCHEMA_HINTS))
            continue;
        ups_node *attribute = add_node(in, node, each->name, node->line);
        if (!attribute)
            return;
        attribute->is_attribute = true;
        refuse_unlisted(attribute, list);
        for (const xmlNode *piece = each->children; piece; piece = piece->next)
            add_text(in, attribute, piece);
        if (!keeps_blanks(attribute))
            trim_text(attribute);
    }
}

/* The parser's limit on depth and the limit on includes bound this recursion. */
static void copy_children(loader *in, ups_node *node, const xmlNode *from);

static void copy_element(loader *in, ups_node *node, const xmlNode *from)
{
    const ups_rule *rule = rule_of(in, node);
    node->is_unread = rule->content == UPS_UNREAD;
    if (node->is_unread)
        return;
    copy_attributes(in, node, from, rule->attributes);
    copy_children(in, node, from);
    trim_text(node);
    if (rule->content != UPS_VALUE && node->text_length > 0)
        ups_refuse_value(node, "is stray text");
}

static void copy_included_file(loader *in, const ups_node *include, const char *href)
{
    const char *slash = href[0] == '/' ? NULL : strrchr(in->path, '/');
    char *path = NULL;
    if (asprintf(&path, "%.*s%s", slash ? (int)(slash + 1 - in->path) : 0, in->path, href) < 0) {
        run_out_of_memory(in);
        return;
    }

    char reason[UPS_TEXT_SIZE];
    xmlDoc *document = ups_parse_xml(path, &in->total_bytes, reason);
    if (document) {
        const char *outer_path = in->path;
        in->path = path;
        in->depth++;
        copy_children(in, include->parent, xmlDocGetRootElement(document));
        in->depth--;
        in->path = outer_path;
        xmlFreeDoc(document);
    } else {
        ups_refuse(include, "fails: %s", reason);
    }
    free(path);
}

static void follow_include(loader *in, const ups_node *include)
{
    const ups_node *href = ups_required(include, "href");
    if (in->depth == UPS_MAX_INCLUDE_DEPTH)
        ups_refuse_value(href, "nests includes more than %d deep; does a file include itself?",
                         UPS_MAX_INCLUDE_DEPTH);
    if (++in->includes > UPS_MAX_INCLUDES)
        ups_refuse_value(href, "is past the limit of %d includes", UPS_MAX_INCLUDES);
    if (href && !in->refusal[0])
        copy_included_file(in, include, href->text);
}

static void copy_children(loader *in, ups_node *node, const xmlNode *from)
{
    for (const xmlNode *each = from->children; each && !in->refusal[0]; each = each->next) {
        if (each->type != XML_ELEMENT_NODE) {
            add_text(in, node, each);
            continue;
        }
        ups_node *child = add_node(in, node, each->name, xmlGetLineNo(each));
        if (!child)
            return;
        const bool is_include =
            strcmp(child->name, "include") == 0 && strcmp(node->name, "include") != 0;
        if (in->component_only && !is_include && strcmp(child->name, "SimulationComponent") != 0)
            continue;
        const ups_rule *rule = rule_of(in, node);
        if (!is_include && rule->content != UPS_UNCHECKED_ELEMENTS)
            refuse_unlisted(child, rule->elements);
        copy_element(in, child, each);
        if (is_include)
            follow_include(in, child);
    }
}

static ups_node *load(loader in)
{
    xmlDoc *document = ups_parse_xml(in.path, &in.total_bytes, in.refusal);
    if (!document)
        return NULL;

    const xmlNode *from = xmlDocGetRootElement(document);
    ups_node *root = add_node(&in, NULL, from->name, xmlGetLineNo(from));
    if (root && strcmp(root->name, UPS_ROOT) != 0)
        ups_refuse(root, "is the root, which must be <" UPS_ROOT ">");
    else if (root)
        copy_element(&in, root, from);
    xmlFreeDoc(document);

    if (!in.refusal[0])
        return root;
    ups_free(root);
    return NULL;
}

/* NOLINTBEGIN(readability-non-const-parameter): the loader writes the refusal */
ups_node *ups_load(const char *path, const ups_rule *rules, char refusal[UPS_TEXT_SIZE])
{
    return load((loader){.refusal = refusal, .rules = rules, .path = path});
}

ups_node *ups_load_component(const char *path, char refusal[UPS_TEXT_SIZE])
{
    return load((loader){.refusal = refusal, .component_only = true, .path = path});
}
/* NOLINTEND(readability-non-const-parameter) */
