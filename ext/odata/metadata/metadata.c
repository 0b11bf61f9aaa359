#include "odata/metadata/metadata.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "odata/metadata/personal.h"

enum { MOST_DEFINITIONS = 200000, LONGEST_QUALIFIER = 512 };

typedef struct odp_definition {
    const char *qualifier; /* the schema's namespace, or an alias of it */
    const char *name;
    const odp_element *element;
} odp_definition;

static const odp_xml_namespace namespaces[] = {
    {"http://www.sap.com/Protocols/SAPData", "sap:"},
    {"http://www.successfactors.com/edm/sap", "sap:"},
    {"http://schemas.microsoft.com/ado/2007/08/dataservices/metadata", "m:"},
    {0},
};

static const char *const elements[] = {"Property",
                                       "PropertyRef",
                                       "Key",
                                       "NavigationProperty",
                                       "EntityType",
                                       "ComplexType",
                                       "EnumType",
                                       "Association",
                                       "AssociationSet",
                                       "EntityContainer",
                                       "EntitySet",
                                       "FunctionImport",
                                       "End",
                                       "Using",
                                       "Annotation",
                                       "Annotations",
                                       "Include",
                                       "Reference",
                                       "Schema",
                                       "DataServices",
                                       NULL};

static int compare_definitions(const void *left, const void *right)
{
    const odp_definition *a = left;
    const odp_definition *b = right;
    int order = strcmp(a->name, b->name);
    if (!order) order = strcmp(a->qualifier, b->qualifier);
    return order ? order : strcmp(a->element->name, b->element->name);
}

static odp_status define_all(odp_metadata *metadata, const odp_element *schema, const char *qualifier, odp_error *err)
{
    if (!schema || !*qualifier) return ODP_OK;
    for (const odp_element *child = schema->first_child; child; child = child->next_sibling) {
        if (strcmp(child->name, "Annotations") == 0) continue;
        if (metadata->definition_count == MOST_DEFINITIONS)
            return odp_fail(err, ODP_ERROR, "it defines more than %d names", MOST_DEFINITIONS);
        if (!odp_grow(&metadata->definitions, &metadata->definition_capacity, metadata->definition_count + 1,
                      sizeof *metadata->definitions))
            return odp_fail_memory(err);
        metadata->definitions[metadata->definition_count++] =
            (odp_definition){qualifier, odp_element_get(child, "Name"), child};
    }
    return ODP_OK;
}

static odp_status index_schema(odp_metadata *metadata, const odp_element *schema, odp_error *err)
{
    ODP_TRY(define_all(metadata, schema, odp_element_get(schema, "Namespace"), err));
    ODP_TRY(define_all(metadata, schema, odp_element_get(schema, "Alias"), err));
    for (const odp_element *use = odp_element_child(schema, "Using"); use; use = odp_element_next(use)) {
        const odp_element *used =
            odp_element_find(schema->parent, "Schema", "Namespace", odp_element_get(use, "Namespace"));
        ODP_TRY(define_all(metadata, used, odp_element_get(use, "Alias"), err));
    }
    const odp_element *preferred = odp_element_find(schema, "EntityContainer", "m:IsDefaultEntityContainer", "true");
    if (preferred) metadata->container = preferred;
    if (!metadata->container) metadata->container = odp_element_child(schema, "EntityContainer");
    return ODP_OK;
}

const odp_element *odp_metadata_resolve(const odp_metadata *metadata, const char *kind, const char *name)
{
    const char *dot = strrchr(name, '.');
    if (!dot || dot - name >= LONGEST_QUALIFIER || !metadata->definitions) return NULL;
    char qualifier[LONGEST_QUALIFIER];
    snprintf(qualifier, sizeof qualifier, "%.*s", (int)(dot - name), name);
    odp_definition wanted = {qualifier, dot + 1, &(odp_element){.name = kind}};
    const odp_definition *found =
        bsearch(&wanted, metadata->definitions, metadata->definition_count, sizeof wanted, compare_definitions);
    return found ? found->element : NULL;
}

int odp_metadata_lineage(const odp_metadata *metadata, const odp_element *type,
                         const odp_element *lineage[ODP_MAX_TYPE_DEPTH])
{
    for (int count = 1; type && count <= ODP_MAX_TYPE_DEPTH; count++) {
        memmove(lineage + 1, lineage, (size_t)(count - 1) * sizeof *lineage);
        lineage[0] = type;
        const char *base = odp_element_get(type, "BaseType");
        if (!*base) return count;
        type = odp_metadata_resolve(metadata, type->name, base);
    }
    return 0;
}

const odp_element *odp_metadata_find_member(const odp_metadata *metadata, const odp_element *type, const char *kind,
                                            const char *name)
{
    const odp_element *lineage[ODP_MAX_TYPE_DEPTH];
    const odp_element *member = NULL;
    for (int i = odp_metadata_lineage(metadata, type, lineage); i > 0 && !member; i--)
        member = odp_element_find(lineage[i - 1], kind, "Name", name);
    return member;
}

const odp_entity_set *odp_metadata_find_set(const odp_metadata *metadata, const char *name)
{
    for (int i = 0; i < metadata->set_count; i++)
        if (strcmp(metadata->sets[i].name, name) == 0) return &metadata->sets[i];
    return NULL;
}

const char *odp_provider_name(const char *set)
{
    static const char *const prefixes[] = {"EntityOf", "FactsOf", "AttrOf", "TextsOf", "TextOf", "HierOf"};
    for (int i = 0; i < ODP_COUNT(prefixes); i++)
        if (strncmp(set, prefixes[i], strlen(prefixes[i])) == 0) return set + strlen(prefixes[i]);
    return NULL;
}

const char *odp_default_table_name(const char *set)
{
    const char *provider = odp_provider_name(set);
    return provider && *provider >= 'A' ? provider : set; /* SQL needs quotes around a name that starts with a digit */
}

static const odp_entity_set *only_set_of_type(const odp_metadata *metadata, const odp_element *type)
{
    const odp_entity_set *found = NULL;
    for (int i = 0; type && i < metadata->set_count; i++) {
        if (metadata->sets[i].type != type) continue;
        if (found) return NULL;
        found = &metadata->sets[i];
    }
    return found;
}

/* Names of links sets get shortened, so only the association tells which set one belongs to. */
static const odp_entity_set *navigation_target(const odp_metadata *metadata, const odp_entity_set *from,
                                               const odp_element *navigation)
{
    const char *role = odp_element_get(navigation, "ToRole");
    const odp_element *association =
        odp_metadata_resolve(metadata, "Association", odp_element_get(navigation, "Relationship"));
    const odp_element *pair = odp_element_child(metadata->container, "AssociationSet");
    for (; association && pair; pair = odp_element_next(pair)) {
        if (!odp_element_find(pair, "End", "EntitySet", from->name)) continue;
        const odp_element *end = odp_element_find(pair, "End", "Role", role);
        if (end && odp_metadata_resolve(metadata, "Association", odp_element_get(pair, "Association")) == association)
            return odp_metadata_find_set(metadata, odp_element_get(end, "EntitySet"));
    }
    const odp_element *end = odp_element_find(association, "End", "Role", role);
    if (!end) return NULL;
    return only_set_of_type(metadata, odp_metadata_resolve(metadata, "EntityType", odp_element_get(end, "Type")));
}

static void pair_links_sets(odp_metadata *metadata)
{
    for (odp_entity_set *set = metadata->sets; set < metadata->sets + metadata->set_count; set++) {
        const odp_element *navigation =
            odp_metadata_find_member(metadata, set->type, "NavigationProperty", "ChangesAfter");
        set->is_links = navigation && odp_metadata_find_member(metadata, set->type, "Property", "DeltaToken");
        const odp_entity_set *target = set->is_links ? navigation_target(metadata, set, navigation) : NULL;
        if (!target) continue;
        metadata->sets[target - metadata->sets].links = set;
        metadata->sets[target - metadata->sets].is_odp = true;
    }
}

/* CDS views call it Set or Results, and BW queries Results. */
const odp_entity_set *odp_metadata_find_rows(const odp_metadata *metadata, const odp_entity_set *view,
                                             const char **navigation)
{
    const odp_element *way =
        odp_metadata_find_member(metadata, view->type, "NavigationProperty", *navigation ? *navigation : "Results");
    if (!way && !*navigation) way = odp_metadata_find_member(metadata, view->type, "NavigationProperty", "Set");
    if (!way && !*navigation) way = odp_element_child(view->type, "NavigationProperty");
    if (!way) return NULL;
    *navigation = odp_element_get(way, "Name");
    return (*navigation)[strspn(*navigation, ".")] ? navigation_target(metadata, view, way) : NULL;
}

static void pair_views(odp_metadata *metadata)
{
    for (odp_entity_set *set = metadata->sets; set < metadata->sets + metadata->set_count; set++) {
        const char *navigation = NULL;
        if (!set->type || !odp_element_has(set->type, "sap:semantics", "parameters")) continue;
        const odp_entity_set *rows = odp_metadata_find_rows(metadata, set, &navigation);
        set->has_parameters = rows != NULL;
        if (rows && odp_element_has(rows->element, "sap:addressable", "false"))
            metadata->sets[rows - metadata->sets].view = set;
    }
}

static odp_status list_sets(odp_metadata *metadata, odp_error *err)
{
    const odp_element *first = odp_element_child(metadata->container, "EntitySet");
    size_t count = 0;
    for (const odp_element *element = first; element; element = odp_element_next(element)) count++;
    if (count > ODP_MAX_SETS) return odp_fail(err, ODP_ERROR, "it has more than %d entity sets", ODP_MAX_SETS);
    metadata->sets = odp_arena_alloc(&metadata->arena, count * sizeof *metadata->sets);
    if (!metadata->sets) return odp_fail_memory(err);
    for (const odp_element *element = first; element; element = odp_element_next(element)) {
        odp_entity_set set = {.name = odp_element_get(element, "Name"), .element = element};
        if (!*set.name) return odp_fail(err, ODP_ERROR, "it has an entity set without a name");
        set.type = odp_metadata_resolve(metadata, "EntityType", odp_element_get(element, "EntityType"));
        set.is_odp =
            odp_provider_name(set.name) || odp_metadata_find_member(metadata, set.type, "Property", "ODQ_CHANGEMODE");
        metadata->sets[metadata->set_count++] = set;
    }
    pair_links_sets(metadata);
    pair_views(metadata);
    return ODP_OK;
}

odp_status odp_metadata_parse(const char *xml, size_t size, odp_metadata *metadata, odp_error *err)
{
    odp_metadata_free(metadata);
    const odp_element *root;
    ODP_TRY(odp_xml_parse(xml, size, &(odp_xml_filter){namespaces, elements}, &metadata->arena, &root, err));
    if (strcmp(root->name, "Edmx") != 0)
        return odp_fail_hint(err, ODP_ERROR, "check the system's URL and the service's path",
                             "the reply is no OData metadata: it begins with <%s>", root->name);
    if (odp_element_get(root, "Version")[0] == '4')
        return odp_fail_hint(err, ODP_ERROR, "use the service's OData V2 form, which SEGW generates",
                             "the service speaks OData V4, and only V2 is supported");
    const odp_element *schema = odp_element_child(odp_element_child(root, "DataServices"), "Schema");
    for (; schema; schema = odp_element_next(schema)) ODP_TRY(index_schema(metadata, schema, err));
    if (metadata->definitions)
        qsort(metadata->definitions, metadata->definition_count, sizeof *metadata->definitions, compare_definitions);
    ODP_TRY(list_sets(metadata, err));
    return odp_personal_find(metadata, root, err);
}

void odp_metadata_free(odp_metadata *metadata)
{
    odp_free(metadata->definitions);
    odp_free(metadata->personal);
    odp_arena_free(&metadata->arena);
    *metadata = (odp_metadata){0};
}
