#include "odata/metadata/personal.h"

#include <stdlib.h>
#include <string.h>

#define VOCABULARY "com.sap.vocabularies.PersonalData.v1"

/* The vocabulary says that a property with FieldSemantics needs none of the others. */
static const char *const terms[] = {"IsPotentiallyPersonal", "IsPotentiallySensitive", "IsSensitive", "IsUserID",
                                    "FieldSemantics"};

static const char *find_alias(const odp_element *root)
{
    for (const odp_element *at = odp_element_child(root, "Reference"); at; at = odp_element_next(at)) {
        const odp_element *included = odp_element_find(at, "Include", "Namespace", VOCABULARY);
        if (included) return odp_element_get(included, "Alias");
    }
    return "PersonalData";
}

/* What follows the qualifier and its dot, or NULL. */
static const char *name_within(const char *qualifier, const char *name)
{
    size_t size = strlen(qualifier);
    return strncmp(name, qualifier, size) == 0 && name[size] == '.' ? name + size + 1 : NULL;
}

static bool has_personal_term(const odp_element *annotated, const char *alias)
{
    for (const odp_element *at = odp_element_child(annotated, "Annotation"); at; at = odp_element_next(at)) {
        const char *term = name_within(VOCABULARY, odp_element_get(at, "Term"));
        if (!term) term = name_within(alias, odp_element_get(at, "Term"));
        for (int i = 0; term && i < ODP_COUNT(terms); i++)
            if (strcmp(term, terms[i]) == 0 && !odp_element_has(at, "Bool", "false")) return true;
    }
    return false;
}

/* Cuts the next segment off the path, which becomes NULL after the last. */
static const char *take_segment(char **path)
{
    const char *segment = *path;
    if ((*path = strchr(*path, '/'))) *(*path)++ = '\0';
    return segment;
}

/* A target is TYPE/PROPERTY or CONTAINER/SET/PROPERTY, and may go on into a complex property. NULL for any other. */
static const odp_element *find_target(const odp_metadata *metadata, char *path)
{
    const char *start = take_segment(&path);
    const odp_element *type = odp_metadata_resolve(metadata, "EntityType", start);
    const odp_element *property = NULL;
    if (!type) type = odp_metadata_resolve(metadata, "ComplexType", start);
    if (!type && path) {
        const odp_entity_set *set = odp_metadata_find_set(metadata, take_segment(&path));
        type = set ? set->type : NULL;
    }
    while (path) {
        if (!(property = odp_metadata_find_member(metadata, type, "Property", take_segment(&path)))) return NULL;
        type = odp_metadata_resolve(metadata, "ComplexType", odp_element_get(property, "Type"));
    }
    return property;
}

static int compare_addresses(const void *left, const void *right)
{
    uintptr_t a = *(const uintptr_t *)left;
    uintptr_t b = *(const uintptr_t *)right;
    return (a > b) - (a < b);
}

odp_status odp_personal_find(odp_metadata *metadata, const odp_element *root, odp_error *err)
{
    const odp_element *schema = odp_element_child(odp_element_child(root, "DataServices"), "Schema");
    metadata->personal_alias = find_alias(root);
    for (; schema; schema = odp_element_next(schema)) {
        for (const odp_element *at = odp_element_child(schema, "Annotations"); at; at = odp_element_next(at)) {
            if (!has_personal_term(at, metadata->personal_alias)) continue;
            char *target = odp_arena_text(&metadata->arena, odp_element_get(at, "Target"));
            if (!target || !odp_grow(&metadata->personal, &metadata->personal_capacity, metadata->personal_count + 1,
                                     sizeof *metadata->personal))
                return odp_fail_memory(err);
            metadata->personal[metadata->personal_count++] = (uintptr_t)find_target(metadata, target);
        }
    }
    if (metadata->personal)
        qsort(metadata->personal, metadata->personal_count, sizeof *metadata->personal, compare_addresses);
    return ODP_OK;
}

bool odp_property_is_personal(const odp_metadata *metadata, const odp_element *property)
{
    uintptr_t address = (uintptr_t)property;
    return odp_element_has(property, "sap:sensitive-personal-data", "true") ||
           has_personal_term(property, metadata->personal_alias) ||
           (metadata->personal &&
            bsearch(&address, metadata->personal, metadata->personal_count, sizeof address, compare_addresses));
}
