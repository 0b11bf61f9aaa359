#include "odata/read/properties.h"

#include "core/hash.h"

static bool is_member(const odp_property *property, int parent, odp_slice name)
{
    return property->parent == parent && property->name.size == name.size &&
           memcmp(property->name.bytes, name.bytes, name.size) == 0;
}

/* The entry that holds this member, or the empty one where it belongs. */
static int *table_entry(const odp_properties *properties, int parent, odp_slice name)
{
    for (size_t at = odp_hash_bytes((uint64_t)parent, name.bytes, name.size);; at++) {
        int *entry = &properties->table[at & properties->mask];
        if (!*entry || is_member(&properties->items[*entry], parent, name)) return entry;
    }
}

static int add_member(odp_properties *properties, int parent, odp_slice name)
{
    int *entry = table_entry(properties, parent, name);
    if (*entry) return *entry;
    *entry = properties->count++;
    properties->items[*entry] = (odp_property){
        .name = name, .column = -1, .parent = parent, .next_sibling = properties->items[parent].first_child};
    properties->items[parent].first_child = *entry;
    return *entry;
}

odp_status odp_properties_build(odp_properties *properties, const odp_schema *schema, odp_error *err)
{
    size_t most = 1;
    for (int i = 0; i < schema->count; i++) {
        size_t depth = 1;
        for (const char *at = schema->fields[i].path; *at; at++) depth += *at == '/';
        if (depth > ODP_MAX_JSON_DEPTH)
            return odp_fail(err, ODP_ERROR, "the field %s is nested too deeply", schema->fields[i].name);
        most += depth;
    }
    for (properties->mask = 1; properties->mask < 2 * most;) properties->mask = 2 * properties->mask + 1;
    properties->items = odp_alloc(most * sizeof *properties->items);
    properties->table = odp_alloc((properties->mask + 1) * sizeof *properties->table);
    if (!properties->items || !properties->table) return odp_fail_memory(err);
    properties->items[properties->count++] = (odp_property){.column = -1, .parent = -1};
    for (int column = 0; column < schema->count; column++) {
        int property = 0;
        for (const char *at = schema->fields[column].path;; at++) {
            odp_slice name = {at, strcspn(at, "/")};
            property = add_member(properties, property, name);
            if (!*(at += name.size)) break;
        }
        properties->items[property].column = column;
    }
    return ODP_OK;
}

int odp_properties_find(odp_properties *properties, int parent, int previous, odp_slice name)
{
    int *follower = &properties->items[previous].follower;
    if (is_member(&properties->items[*follower], parent, name)) return *follower;
    int found = *table_entry(properties, parent, name);
    if (found) *follower = found;
    return found;
}

void odp_properties_free(odp_properties *properties)
{
    odp_free(properties->items);
    odp_free(properties->table);
    *properties = (odp_properties){0};
}
