/* xml.h - a tree of the elements and attributes of an XML document, without its text. */
#pragma once

#include "core/error.h"
#include "core/memory.h"

enum { ODP_MAX_XML_DEPTH = 64, ODP_MAX_XML_ELEMENTS = 500000 };

/* Names are local. An attribute that has a namespace goes by the prefix that the caller chose for it. */
typedef struct odp_element {
    const char *name;
    const char **attributes; /* name, value, and so on up to a NULL */
    struct odp_element *parent;
    struct odp_element *first_child;
    struct odp_element *next_sibling;
} odp_element;

typedef struct odp_xml_namespace {
    const char *uri;
    const char *prefix; /* with its colon */
} odp_xml_namespace;

typedef struct odp_xml_filter {
    const odp_xml_namespace *namespaces; /* up to one with no URI; attributes of others are dropped */
    const char *const *elements;         /* up to a NULL; others are dropped with all they hold, except the root */
} odp_xml_filter;

/* The tree lives in the arena. A document type declaration is refused, so no entity is ever expanded. */
odp_status odp_xml_parse(const char *text, size_t size, const odp_xml_filter *filter, odp_arena *arena,
                         const odp_element **root, odp_error *err);

/* Empty if it has no such attribute. */
const char *odp_element_get(const odp_element *element, const char *attribute);
bool odp_element_has(const odp_element *element, const char *attribute, const char *value);

/* The first child of that name, and the next sibling of the same name. NULL if there is none; both pass NULL on. */
const odp_element *odp_element_child(const odp_element *element, const char *name);
const odp_element *odp_element_next(const odp_element *element);
/* The first child of that name whose attribute has that value, or NULL. */
const odp_element *odp_element_find(const odp_element *element, const char *name, const char *attribute,
                                    const char *value);
