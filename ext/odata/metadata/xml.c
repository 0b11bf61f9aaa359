#include "odata/metadata/xml.h"

#include <expat.h>
#include <stdio.h>
#include <string.h>

enum { SEPARATOR = '\n' }; /* between a namespace and a local name */

typedef struct builder {
    XML_Parser parser;
    const odp_xml_filter *filter;
    odp_arena *arena;
    odp_element *root;
    odp_element *open;
    odp_element *last_closed; /* the newest child of `open`, or NULL */
    int depth;
    int dropped_depth; /* how far inside a dropped element */
    int count;
    odp_status status;
    odp_error *err;
} builder;

static void stop(builder *tree, odp_status status)
{
    tree->status = status;
    XML_StopParser(tree->parser, XML_FALSE);
}

static const char *local_name(const char *name)
{
    const char *separator = strrchr(name, SEPARATOR);
    return separator ? separator + 1 : name;
}

/* NULL for a namespace that is not wanted. */
static const char *prefix_of(const builder *tree, const char *name)
{
    size_t size = (size_t)(local_name(name) - name);
    if (size == 0) return "";
    for (const odp_xml_namespace *known = tree->filter->namespaces; known->uri; known++)
        if (strlen(known->uri) == size - 1 && memcmp(known->uri, name, size - 1) == 0) return known->prefix;
    return NULL;
}

static const char **copy_attributes(builder *tree, const char **attributes)
{
    size_t count = 0;
    while (attributes[count]) count += 2;
    const char **copy = odp_arena_alloc(tree->arena, (count + 1) * sizeof *copy);
    if (!copy) return NULL;
    const char **at = copy;
    for (; *attributes; attributes += 2) {
        const char *prefix = prefix_of(tree, attributes[0]);
        if (!prefix) continue;
        size_t size = strlen(prefix) + strlen(local_name(attributes[0])) + 1;
        char *name = odp_arena_alloc(tree->arena, size);
        if (!name) return NULL;
        snprintf(name, size, "%s%s", prefix, local_name(attributes[0]));
        *at++ = name;
        *at++ = odp_arena_text(tree->arena, attributes[1]);
    }
    *at = NULL;
    return copy;
}

static const char *kept_name(builder *tree, const char *name)
{
    if (!tree->root) return odp_arena_text(tree->arena, name);
    for (const char *const *kept = tree->filter->elements; *kept; kept++)
        if (strcmp(*kept, name) == 0) return *kept;
    return NULL;
}

static void add_element(builder *tree, const char *name, const char **attributes)
{
    odp_element *element = odp_arena_alloc(tree->arena, sizeof *element);
    if (!element) return;
    *element = (odp_element){.name = name, .attributes = copy_attributes(tree, attributes), .parent = tree->open};
    if (tree->last_closed)
        tree->last_closed->next_sibling = element;
    else if (tree->open)
        tree->open->first_child = element;
    else
        tree->root = element;
    tree->open = element;
    tree->last_closed = NULL;
    tree->count++;
}

static void on_start(void *context, const char *name, const char **attributes)
{
    builder *tree = context;
    const char *kept = tree->dropped_depth ? NULL : kept_name(tree, local_name(name));
    if (kept)
        add_element(tree, kept, attributes);
    else
        tree->dropped_depth++;
    if (tree->arena->failed)
        stop(tree, odp_fail_memory(tree->err));
    else if (++tree->depth > ODP_MAX_XML_DEPTH)
        stop(tree, odp_fail(tree->err, ODP_ERROR, "the XML is nested deeper than %d levels", ODP_MAX_XML_DEPTH));
    else if (tree->count > ODP_MAX_XML_ELEMENTS)
        stop(tree, odp_fail(tree->err, ODP_ERROR, "the XML has more than %d elements", ODP_MAX_XML_ELEMENTS));
}

static void on_end(void *context, const char *name)
{
    (void)name;
    builder *tree = context;
    if (tree->status != ODP_OK) return;
    tree->depth--;
    if (tree->dropped_depth) {
        tree->dropped_depth--;
    } else {
        tree->last_closed = tree->open;
        tree->open = tree->open->parent;
    }
}

static void on_doctype(void *context, const char *name, const char *system_id, const char *public_id, int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    builder *tree = context;
    stop(tree, odp_fail(tree->err, ODP_ERROR, "the XML declares a document type, which is not accepted"));
}

static odp_status fail_syntax(XML_Parser parser, odp_error *err)
{
    enum XML_Error code = XML_GetErrorCode(parser);
    if (code == XML_ERROR_NO_MEMORY) return odp_fail_memory(err);
    if (code != XML_ERROR_NO_ELEMENTS && code != XML_ERROR_UNCLOSED_TOKEN && code != XML_ERROR_PARTIAL_CHAR)
        return odp_fail(err, ODP_ERROR, "the reply is not valid XML: %s in line %lu", XML_ErrorString(code),
                        (unsigned long)XML_GetCurrentLineNumber(parser));
    odp_error_set(err, ODP_LATER, "the XML was cut off");
    odp_hint(err, "try again later");
    err->cause = ODP_CAUSE_TRANSIENT;
    return ODP_LATER;
}

odp_status odp_xml_parse(const char *text, size_t size, const odp_xml_filter *filter, odp_arena *arena,
                         const odp_element **root, odp_error *err)
{
    builder tree = {.parser = XML_ParserCreateNS(NULL, SEPARATOR), .filter = filter, .arena = arena, .err = err};
    if (!tree.parser) return odp_fail_memory(err);
    XML_SetUserData(tree.parser, &tree);
    XML_SetElementHandler(tree.parser, on_start, on_end);
    XML_SetStartDoctypeDeclHandler(tree.parser, on_doctype);
    if (XML_Parse(tree.parser, text, (int)size, XML_TRUE) != XML_STATUS_OK && tree.status == ODP_OK)
        tree.status = fail_syntax(tree.parser, err);
    XML_ParserFree(tree.parser);
    *root = tree.root;
    return tree.status;
}

const char *odp_element_get(const odp_element *element, const char *attribute)
{
    for (const char **at = element->attributes; *at; at += 2)
        if (strcmp(at[0], attribute) == 0) return at[1];
    return "";
}

bool odp_element_has(const odp_element *element, const char *attribute, const char *value)
{
    return strcmp(odp_element_get(element, attribute), value) == 0;
}

static const odp_element *first_named(const odp_element *element, const char *name)
{
    while (element && strcmp(element->name, name) != 0) element = element->next_sibling;
    return element;
}

const odp_element *odp_element_child(const odp_element *element, const char *name)
{
    return element ? first_named(element->first_child, name) : NULL;
}

const odp_element *odp_element_next(const odp_element *element)
{
    return element ? first_named(element->next_sibling, element->name) : NULL;
}

const odp_element *odp_element_find(const odp_element *element, const char *name, const char *attribute,
                                    const char *value)
{
    const odp_element *child = odp_element_child(element, name);
    while (child && !odp_element_has(child, attribute, value)) child = odp_element_next(child);
    return child;
}
