/* metadata.h - the $metadata document of a service, indexed by name. */
#pragma once

#include "odata/metadata/xml.h"

enum { ODP_MAX_SETS = 5000, ODP_MAX_TYPE_DEPTH = 16 };

typedef struct odp_entity_set {
    const char *name;
    const odp_element *element;
    const odp_element *type;            /* NULL if the document does not define it */
    const struct odp_entity_set *links; /* the set that lists its delta tokens, or NULL */
    const struct odp_entity_set *view;  /* the set of parameters through which alone it can be read, or NULL */
    bool has_parameters;                /* in place of rows */
    bool is_links;
    bool is_odp;
} odp_entity_set;

/* Starts zeroed. */
typedef struct odp_metadata {
    const odp_element *container;
    odp_entity_set *sets;
    int set_count;
    struct odp_definition *definitions; /* types and associations, sorted by qualified name */
    size_t definition_count;
    size_t definition_capacity;
    const char *personal_alias; /* the rest is for personal.h */
    uintptr_t *personal;        /* the addresses of properties, sorted */
    size_t personal_count, personal_capacity;
    odp_arena arena;
} odp_metadata;

/* Replaces *metadata, which must be freed also after a failure. */
odp_status odp_metadata_parse(const char *xml, size_t size, odp_metadata *metadata, odp_error *err);
void odp_metadata_free(odp_metadata *metadata);

/* The EntityType, ComplexType, EnumType or Association that a name qualified by a namespace or an alias stands for, or
 * NULL. */
const odp_element *odp_metadata_resolve(const odp_metadata *metadata, const char *kind, const char *name);
/* Lists a type after its base types, and returns how many there are; 0 if one is missing or they go too deep. */
int odp_metadata_lineage(const odp_metadata *metadata, const odp_element *type,
                         const odp_element *lineage[ODP_MAX_TYPE_DEPTH]);
/* The Property or NavigationProperty of that name in a type or its base types, or NULL. */
const odp_element *odp_metadata_find_member(const odp_metadata *metadata, const odp_element *type, const char *kind,
                                            const char *name);
const odp_entity_set *odp_metadata_find_set(const odp_metadata *metadata, const char *name);
/* The set with the rows of a view, or NULL. *navigation is the way there; if it is NULL, it becomes the usual one. */
const odp_entity_set *odp_metadata_find_rows(const odp_metadata *metadata, const odp_entity_set *view,
                                             const char **navigation);

/* What follows EntityOf, FactsOf and the like in the name of a set; NULL if it has no such prefix. */
const char *odp_provider_name(const char *set);
/* The name of a set's table, unless the user chooses one. */
const char *odp_default_table_name(const char *set);
