#include "odata/metadata/fields.h"

#include "core/units.h"
#include "odata/metadata/personal.h"

enum {
    LONGEST_PATH = 512,
    MOST_PROPERTIES = 4 * ODP_MAX_FIELDS, /* complex ones included, whose nesting multiplies */
    LARGEST_FACET = 1 << 30,
};

typedef struct flattener {
    const odp_metadata *metadata;
    odp_schema *schema;
    odp_omission **omitted; /* the end of that list */
    bool is_hidden;         /* the property in hand, or a complex one around it */
    bool is_personal;       /* likewise */
    odp_buf path;           /* of the property in hand */
    odp_buf name;
    odp_buf unit;
    int visited;
} flattener;

static int facet(const odp_element *property, const char *name, int otherwise)
{
    int64_t number;
    return odp_count_parse(odp_element_get(property, name), &number) && number <= LARGEST_FACET ? (int)number
                                                                                                : otherwise;
}

static odp_restriction restriction_of(const odp_element *property)
{
    if (odp_element_has(property, "sap:filterable", "false")) return ODP_FILTER_NEVER;
    if (odp_element_has(property, "sap:filter-restriction", "single-value")) return ODP_FILTER_SINGLE_VALUE;
    if (odp_element_has(property, "sap:filter-restriction", "multi-value")) return ODP_FILTER_MULTI_VALUE;
    return odp_element_has(property, "sap:filter-restriction", "interval") ? ODP_FILTER_INTERVAL : ODP_FILTER_ANY;
}

static odp_role role_of(const char *path)
{
    if (strcmp(path, "ODQ_CHANGEMODE") == 0) return ODP_ROLE_CHANGE_MODE;
    return strcmp(path, "ODQ_ENTITYCNTR") == 0 ? ODP_ROLE_COUNTER : ODP_ROLE_DATA;
}

static int find_path(const odp_schema *schema, const char *path)
{
    for (int i = 0; i < schema->count; i++)
        if (strcmp(schema->fields[i].path, path) == 0) return i;
    return -1;
}

/* SQLite ignores letter case in column names, and Address/City may meet Address_City: the later one gets a number. */
static const char *choose_name(flattener *walk)
{
    walk->name.size = 0;
    for (const char *at = odp_buf_text(&walk->path); *at; at++) odp_buf_byte(&walk->name, *at == '/' ? '_' : *at);
    size_t size = walk->name.size;
    for (int number = 2; !walk->name.failed && odp_schema_find(walk->schema, odp_buf_text(&walk->name)) >= 0;) {
        walk->name.size = size;
        odp_buf_printf(&walk->name, "_%d", number++);
    }
    return odp_buf_text(&walk->name);
}

/* The unit's path, until name_units turns it into a column. */
static const char *unit_path(flattener *walk, const odp_element *property)
{
    const char *unit = odp_element_get(property, "sap:unit");
    const char *path = odp_buf_text(&walk->path);
    const char *slash = strrchr(path, '/');
    walk->unit.size = 0;
    if (*unit) odp_buf_printf(&walk->unit, "%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, unit);
    return odp_buf_text(&walk->unit);
}

static odp_status add_field(flattener *walk, const odp_element *property, odp_edm edm, odp_restriction restriction,
                            odp_error *err)
{
    const char *path = odp_buf_text(&walk->path);
    if (walk->schema->count == ODP_MAX_FIELDS)
        return odp_fail(err, ODP_ERROR, "it has more than %d fields", ODP_MAX_FIELDS);
    if (find_path(walk->schema, path) >= 0) return odp_fail(err, ODP_ERROR, "it declares %s twice", path);
    odp_field field = {
        .name = choose_name(walk),
        .path = path,
        .label = odp_element_get(property, "sap:label"),
        .unit = unit_path(walk, property),
        .semantics = odp_element_get(property, "sap:semantics"),
        .edm = edm,
        .role = role_of(path),
        .restriction = restriction,
        .length = facet(property, "MaxLength", 0),
        .precision = facet(property, "Precision", 0),
        .scale = odp_element_has(property, "sap:variable-scale", "true") ? -1 : facet(property, "Scale", -1),
        .slot = walk->schema->count,
        .date_only = odp_element_has(property, "sap:display-format", "Date"),
        .digits_only = odp_element_has(property, "sap:display-format", "NonNegative"),
        .upper_case = odp_element_has(property, "sap:display-format", "UpperCase"),
        .required_in_filter =
            restriction != ODP_FILTER_NEVER && odp_element_has(property, "sap:required-in-filter", "true"),
        .hidden = walk->is_hidden,
        .personal = walk->is_personal,
        .measure = odp_element_has(property, "sap:aggregation-role", "measure"),
    };
    if (walk->name.failed || walk->unit.failed) return odp_fail_memory(err);
    return odp_schema_add(walk->schema, &field, err);
}

static odp_status add_omission(odp_omission **end, const char *path, const char *reason, odp_arena *arena,
                               odp_error *err)
{
    odp_omission omission = {odp_arena_text(arena, path), reason, NULL};
    if (!omission.path || !(*end = odp_arena_alloc(arena, sizeof omission))) return odp_fail_memory(err);
    **end = omission;
    return ODP_OK;
}

static odp_status omit_property(flattener *walk, const char *type, odp_error *err)
{
    const char *reason = strncmp(type, "Collection(", strlen("Collection(")) == 0 ? "it is a collection"
                         : strcmp(type, "Edm.Stream") == 0                        ? "it is a stream"
                                                                                  : "its type is not one of OData V2";
    ODP_TRY(add_omission(walk->omitted, odp_buf_text(&walk->path), reason, &walk->schema->arena, err));
    walk->omitted = &(*walk->omitted)->next;
    return ODP_OK;
}

static odp_status add_type(flattener *walk, const odp_element *type, int depth, odp_error *err);

static odp_status add_property(flattener *walk, const odp_element *property, int depth, odp_error *err)
{
    const char *name = odp_element_get(property, "Name");
    const char *type = odp_element_get(property, "Type");
    if (!*name || strchr(name, '/') || walk->path.size + strlen(name) > LONGEST_PATH)
        return odp_fail(err, ODP_ERROR, "'%.80s' cannot be the name of a property", name);
    if (++walk->visited > MOST_PROPERTIES) return odp_fail(err, ODP_ERROR, "it has too many properties");
    odp_buf_printf(&walk->path, "%s%s", depth ? "/" : "", name);
    ODP_TRY(odp_buf_check(&walk->path, err));
    int edm = odp_edm_from_name(type);
    if (edm >= 0) return add_field(walk, property, (odp_edm)edm, restriction_of(property), err);
    /* An enum arrives as its member's name, but a filter on it needs a literal that V2 lacks. */
    if (odp_metadata_resolve(walk->metadata, "EnumType", type))
        return add_field(walk, property, ODP_EDM_STRING, ODP_FILTER_NEVER, err);
    const odp_element *complex_type = odp_metadata_resolve(walk->metadata, "ComplexType", type);
    if (complex_type) return add_type(walk, complex_type, depth + 1, err);
    return omit_property(walk, type, err);
}

static odp_status add_type(flattener *walk, const odp_element *type, int depth, odp_error *err)
{
    const odp_element *lineage[ODP_MAX_TYPE_DEPTH];
    int count = odp_metadata_lineage(walk->metadata, type, lineage);
    if (count == 0)
        return odp_fail(err, ODP_ERROR,
                        "a type or base type is missing, or derives from itself or deeper than %d levels",
                        ODP_MAX_TYPE_DEPTH);
    if (depth == ODP_MAX_TYPE_DEPTH)
        return odp_fail(err, ODP_ERROR, "its complex types nest deeper than %d levels", ODP_MAX_TYPE_DEPTH);
    size_t size = walk->path.size;
    bool is_within_hidden = walk->is_hidden;
    bool is_within_personal = walk->is_personal;
    for (int i = 0; i < count; i++) {
        for (const odp_element *at = odp_element_child(lineage[i], "Property"); at; at = odp_element_next(at)) {
            walk->is_hidden = is_within_hidden || odp_element_has(at, "sap:visible", "false");
            walk->is_personal = is_within_personal || odp_property_is_personal(walk->metadata, at);
            ODP_TRY(add_property(walk, at, depth, err));
            walk->path.size = size;
        }
    }
    return ODP_OK;
}

static void name_units(odp_schema *schema)
{
    for (odp_field *field = schema->fields; field < schema->fields + schema->count; field++) {
        int unit = *field->unit ? find_path(schema, field->unit) : -1;
        field->unit = unit < 0 ? "" : schema->fields[unit].name;
    }
}

static odp_status mark_key(const odp_element *key, odp_schema *schema, odp_error *err)
{
    int place = 0;
    for (const odp_element *part = odp_element_child(key, "PropertyRef"); part; part = odp_element_next(part)) {
        const char *name = odp_element_get(part, "Name");
        size_t size = strlen(name);
        int place_before = place;
        for (odp_field *field = schema->fields; field < schema->fields + schema->count; field++) {
            bool is_within = strncmp(field->path, name, size) == 0 && (!field->path[size] || field->path[size] == '/');
            if (is_within && !field->key) field->key = ++place;
        }
        if (place == place_before)
            return odp_fail(err, ODP_ERROR, "its key has a part that is repeated or has no column: %s", name);
    }
    return ODP_OK;
}

static bool is_generated(const odp_entity_set *set, const odp_element *key)
{
    const odp_element *part = odp_element_child(key, "PropertyRef");
    if (!key || !part || odp_element_next(part) || !odp_element_has(set->type, "sap:semantics", "aggregate"))
        return false;
    const odp_element *property = odp_element_find(key->parent, "Property", "Name", odp_element_get(part, "Name"));
    return property && !odp_element_has(property, "sap:aggregation-role", "dimension");
}

/* Where a provider has no key, SAP declares all there is, amounts and the ODQ_ pair included. A table whose few
 * fields all belong to its real key leaves that pair out. */
static bool is_identity(const odp_entity_set *set, const odp_schema *schema)
{
    int data_count = 0;
    int key_count = 0;
    bool has_amount = false;
    for (const odp_field *field = schema->fields; field < schema->fields + schema->count; field++) {
        if (field->key && field->role != ODP_ROLE_DATA) return false;
        data_count += field->role == ODP_ROLE_DATA;
        key_count += field->key > 0;
        has_amount |= field->measure || (field->edm == ODP_EDM_DECIMAL && field->scale > 0);
    }
    if (set->is_odp && key_count == data_count) return data_count < schema->count && !has_amount;
    return key_count > 0;
}

static odp_status settle_key(const odp_metadata *metadata, const odp_entity_set *set, odp_schema *schema,
                             odp_key_form *form, odp_error *err)
{
    const odp_element *lineage[ODP_MAX_TYPE_DEPTH];
    const odp_element *key = NULL;
    for (int i = odp_metadata_lineage(metadata, set->type, lineage); i > 0 && !key; i--)
        key = odp_element_child(lineage[i - 1], "Key");
    ODP_TRY(mark_key(key, schema, err));
    *form = is_generated(set, key) ? ODP_KEY_GENERATED : is_identity(set, schema) ? ODP_KEY_TRUE : ODP_KEY_EVERY_FIELD;
    for (odp_field *field = schema->fields; field < schema->fields + schema->count; field++) {
        field->generated = *form == ODP_KEY_GENERATED && field->key;
        if (*form != ODP_KEY_TRUE) field->key = 0;
        field->type = odp_field_default_type(field);
        field->in_utc = field->type == ODP_TYPE_TIMESTAMP;
    }
    return odp_schema_index_keys(schema, err);
}

odp_status odp_fields_describe(const odp_metadata *metadata, const odp_entity_set *set, odp_source *source,
                               odp_error *err)
{
    odp_schema *schema = &source->schema;
    flattener walk = {.metadata = metadata, .schema = schema, .omitted = &source->omitted};
    odp_status rc = add_type(&walk, set->type, 0, err);
    odp_buf_free(&walk.path);
    odp_buf_free(&walk.name);
    odp_buf_free(&walk.unit);
    if (rc != ODP_OK) return rc;
    if (schema->count == 0) return odp_fail(err, ODP_ERROR, "it has no fields");
    name_units(schema);
    return settle_key(metadata, set, schema, &source->key_form, err);
}

odp_status odp_fields_omit(odp_source *source, int index, const char *reason, odp_error *err)
{
    odp_schema *schema = &source->schema;
    odp_field gone = schema->fields[index];
    odp_omission **end = &source->omitted;
    while (*end) end = &(*end)->next;
    ODP_TRY(add_omission(end, gone.path, reason, &schema->arena, err));
    schema->count--;
    for (int i = 0; i < schema->count; i++) {
        odp_field *field = &schema->fields[i];
        if (i >= index) *field = field[1];
        field->slot = i;
        if (strcmp(field->unit, gone.name) == 0) field->unit = "";
    }
    return odp_schema_index_keys(schema, err);
}
