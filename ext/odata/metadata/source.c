#include "odata/metadata/source.h"

#include "core/nearest.h"
#include "core/sqlite.h"
#include "odata/http/document.h"
#include "odata/http/url.h"
#include "odata/metadata/catalog.h"
#include "odata/metadata/fields.h"
#include "odata/metadata/functions.h"
#include "odata/metadata/hidden.h"
#include "odata/metadata/parameters.h"
#include "odata/read/filter.h"

enum { LONGEST_NAME = 1024, LISTED_SETS = 8, ROOT_SEGMENTS = 5 };

static const char gateway_path[] = "/sap/opu/odata/";

/* A source on its way from a name to a description. */
typedef struct search {
    odp_client *client;
    const char *service; /* as typed: a name or a path */
    const char *set;     /* or NULL */
    const char *root;
    odp_texts values;       /* of parameters, as far as the name has them */
    const char *navigation; /* or NULL */
    odp_metadata metadata;
    odp_arena *arena;
} search;

static odp_status parse_metadata(void *metadata, const odp_transfer *transfer, odp_buf *body, odp_error *err)
{
    (void)transfer;
    return odp_metadata_parse(odp_buf_text(body), body->size, metadata, err);
}

static odp_status read_metadata(search *wanted, const char *root, odp_error *err)
{
    wanted->root = root;
    odp_buf target = {0};
    odp_status rc = odp_url_add_path(root, "$metadata", &target, err);
    odp_request request = {.target = odp_buf_text(&target), .accept = "application/xml"};
    if (rc == ODP_OK) rc = odp_document_get(wanted->client, &request, parse_metadata, &wanted->metadata, err);
    odp_buf_free(&target);
    return rc;
}

/* *err says that the service is not at its usual path, and stays if the catalog is closed or knows no better. */
static odp_status ask_catalog(search *wanted, odp_error *err)
{
    odp_catalog catalog = {0};
    odp_error catalog_error;
    odp_status rc = odp_catalog_read(wanted->client, &catalog, &catalog_error);
    const odp_service *service = odp_catalog_find(&catalog, wanted->service);
    if (service && strcmp(service->root, wanted->root) != 0) {
        const char *root = odp_arena_text(wanted->arena, service->root);
        rc = root ? read_metadata(wanted, root, err) : odp_fail_memory(err);
    } else if (rc != ODP_OK && rc != ODP_ERROR) {
        *err = catalog_error;
    } else {
        odp_nearest nearest = {.typed = wanted->service};
        for (int i = 0; !service && i < catalog.count; i++) odp_nearest_offer(&nearest, catalog.services[i].name);
        rc = odp_nearest_hint(&nearest, NULL, err);
    }
    odp_catalog_free(&catalog);
    return rc;
}

static odp_status locate_by_name(search *wanted, char *name, odp_error *err)
{
    char *slash = strchr(name, '/');
    if (slash) *slash = '\0';
    wanted->service = name;
    wanted->set = slash ? slash + 1 : NULL;
    const char *root = odp_arena_format(wanted->arena, "/sap/opu/odata/sap/%s", name);
    if (!root) return odp_fail_memory(err);
    odp_status rc = read_metadata(wanted, root, err);
    return rc != ODP_OK && err->cause == ODP_CAUSE_NOT_FOUND ? ask_catalog(wanted, err) : rc;
}

/* A path may end with a service or with a set. Under Gateway's own path, the number of segments tells which. */
static odp_status locate_by_path(search *wanted, char *path, odp_error *err)
{
    int segments = 0;
    for (const char *at = path; *at; at++) segments += *at == '/';
    bool is_gateway = sqlite3_strnicmp(path, gateway_path, sizeof gateway_path - 1) == 0;
    char *slash = strrchr(path, '/');
    wanted->service = path;
    if (segments > (is_gateway ? ROOT_SEGMENTS : 1)) {
        *slash = '\0';
        wanted->set = slash + 1;
        odp_status rc = read_metadata(wanted, path, err);
        if (rc != ODP_ERROR || is_gateway) return rc;
        if (err->cause != ODP_CAUSE_NOT_FOUND && err->cause != ODP_CAUSE_REJECTED) return rc;
        *slash = '/';
        wanted->set = NULL;
    }
    return read_metadata(wanted, path, err);
}

/* What SERVICE alone may stand for: the ODP sets if there are any, or else all. */
static bool is_data_set(const odp_entity_set *set, bool service_is_odp)
{
    return !set->is_links && !set->view && (set->is_odp || !service_is_odp);
}

/* Returns how many there are, and the last of them. */
static int list_data_sets(const odp_metadata *metadata, const odp_entity_set **last, odp_buf *names)
{
    bool is_odp = false;
    int count = 0;
    for (int i = 0; i < metadata->set_count; i++) is_odp |= metadata->sets[i].is_odp;
    for (int i = 0; i < metadata->set_count; i++) {
        if (!is_data_set(&metadata->sets[i], is_odp)) continue;
        *last = &metadata->sets[i];
        if (count <= LISTED_SETS)
            odp_buf_printf(names, "%s%s", count ? ", " : "it has ", count < LISTED_SETS ? (*last)->name : "...");
        count++;
    }
    return count;
}

static odp_status fail_unknown_set(const search *wanted, const char *otherwise, odp_error *err)
{
    odp_nearest nearest = {.typed = wanted->set};
    for (int i = 0; i < wanted->metadata.set_count; i++) odp_nearest_offer(&nearest, wanted->metadata.sets[i].name);
    odp_error_set(err, ODP_ERROR, "%s has no set %s", wanted->service, wanted->set);
    odp_nearest_hint(&nearest, otherwise, err);
    err->cause = ODP_CAUSE_NOT_FOUND;
    return ODP_ERROR;
}

static odp_status choose_set(const search *wanted, const odp_entity_set **set, odp_error *err)
{
    *set = wanted->set ? odp_metadata_find_set(&wanted->metadata, wanted->set) : NULL;
    if (*set) return ODP_OK;
    odp_buf names = {0};
    int count = list_data_sets(&wanted->metadata, set, &names);
    odp_status rc = ODP_OK;
    if (names.failed)
        rc = odp_fail_memory(err);
    else if (wanted->set)
        rc = fail_unknown_set(wanted, odp_buf_text(&names), err);
    else if (!*set)
        rc = odp_fail(err, ODP_ERROR, "%s has no data set", wanted->service);
    else if (count > 1)
        rc = odp_fail_hint(err, ODP_USAGE, odp_buf_text(&names), "%s has %d data sets, so name one as %s/SET",
                           wanted->service, count, wanted->service);
    odp_buf_free(&names);
    return rc;
}

static odp_function copy_function(odp_function function, odp_arena *arena)
{
    return (odp_function){odp_arena_text(arena, function.name), odp_arena_text(arena, function.method)};
}

/* Moves *set on to the rows. Nothing says how a subscription would go with parameters, so a view has no delta. */
static odp_status describe_view(const search *wanted, const odp_entity_set **set, odp_source *source, odp_error *err)
{
    const odp_entity_set *view = *set;
    const char *usual = NULL;
    const char *navigation = wanted->navigation;
    odp_metadata_find_rows(&wanted->metadata, view, &usual);
    if (!navigation || sqlite3_stricmp(navigation, usual) == 0) navigation = usual;
    if (!(*set = odp_metadata_find_rows(&wanted->metadata, view, &navigation))) {
        odp_error_set(err, ODP_USAGE, "%s has no rows under the name %s", source->name, navigation);
        return odp_hint(err, "write /%s after the parameters", usual);
    }
    if (navigation != usual) source->name = odp_arena_format(&source->arena, "%s()/%s", source->name, navigation);
    source->navigation = odp_arena_text(&source->arena, navigation);
    if (source->arena.failed) return odp_fail_memory(err);
    if (odp_parameters_describe(&wanted->metadata, view, source, err) == ODP_OK) return ODP_OK;
    return odp_context(err, "the parameters of %s", source->name);
}

static odp_status describe(const search *wanted, odp_source *source, odp_error *err)
{
    const odp_metadata *metadata = &wanted->metadata;
    odp_arena *arena = &source->arena;
    const odp_entity_set *set;
    ODP_TRY(choose_set(wanted, &set, err));
    if (set->view) set = set->view;
    source->name = odp_arena_format(arena, "%s/%s", wanted->service, set->name);
    source->root = wanted->root;
    source->set = odp_arena_text(arena, set->name);
    if (arena->failed) return odp_fail_memory(err);
    if (set->has_parameters)
        ODP_TRY(describe_view(wanted, &set, source, err));
    else if (wanted->navigation || wanted->values.count)
        return odp_fail_hint(err, ODP_USAGE, "leave them out; to choose rows, use a filter", "%s has no parameters",
                             source->name);
    source->is_odp = set->is_odp;
    source->requires_filter = odp_element_has(set->element, "sap:requires-filter", "true");
    if (set->links && !source->navigation) {
        source->links_set = odp_arena_text(arena, set->links->name);
        source->subscribed = copy_function(odp_function_find(metadata, set, "ChangeTrackingDetails"), arena);
        source->terminate = copy_function(odp_function_find(metadata, set, "SubscriptionTerminationDetails"), arena);
    }
    if (arena->failed) return odp_fail_memory(err);
    if (odp_fields_describe(metadata, set, source, err) == ODP_OK) return ODP_OK;
    return odp_context(err, "the $metadata of %s", source->name);
}

odp_status odp_source_name_check(const char *name, odp_error *err)
{
    static const char forms[] = "name it as SERVICE/SET, as SERVICE, or by its path, such as /sap/opu/odata/sap/...";
    size_t size = (size_t)(odp_parameters_start(name) - name); /* a parameter's value may hold anything */
    const char *scheme = strstr(name, "://");
    if ((scheme && scheme < name + size) || strcspn(name, "?@") < size)
        return odp_fail_hint(err, ODP_USAGE, forms, "a source is not a URL: host, logon and client belong to a system");
    const char *slash = memchr(name, '/', size);
    bool has_too_many_parts = slash && slash != name && memchr(slash + 1, '/', size - (size_t)(slash + 1 - name));
    if (!size || size > LONGEST_NAME || has_too_many_parts)
        return odp_fail_hint(err, ODP_USAGE, forms, "'%.*s' cannot be the name of a source",
                             size > 100 ? 100 : (int)size, name);
    return ODP_OK;
}

static odp_status locate(search *wanted, const char *name, odp_error *err)
{
    ODP_TRY(odp_source_name_check(name, err));
    size_t size = (size_t)(odp_parameters_start(name) - name);
    ODP_TRY(odp_parameters_split(name + size, wanted->arena, &wanted->values, &wanted->navigation, err));
    char *copy = odp_arena_copy(wanted->arena, name, size > 1 && name[size - 1] == '/' ? size - 1 : size);
    if (!copy) return odp_fail_memory(err);
    if (*copy == '/') ODP_TRY(odp_url_check_path(copy, err));
    odp_status rc = *copy == '/' ? locate_by_path(wanted, copy, err) : locate_by_name(wanted, copy, err);
    if (rc == ODP_ERROR) odp_context(err, "%s", wanted->service);
    return rc;
}

static odp_status open_source(odp_client *client, const char *name, odp_inputs inputs, bool may_lack_values,
                              odp_source **source, odp_error *err)
{
    if (!(*source = odp_alloc(sizeof **source))) return odp_fail_memory(err);
    search wanted = {.client = client, .arena = &(*source)->arena};
    odp_status rc = odp_binding_take_options(&(*source)->binding, inputs.options, wanted.arena, err);
    if (rc == ODP_OK) rc = locate(&wanted, name, err);
    if (rc == ODP_OK) rc = describe(&wanted, *source, err);
    odp_metadata_free(&wanted.metadata);
    if (rc == ODP_OK) rc = odp_parameters_take(*source, wanted.values, true, err);
    if (rc == ODP_OK) rc = odp_parameters_take(*source, inputs.parameters, false, err);
    if (rc == ODP_OK && (rc = odp_parameters_bind(*source, err)) == ODP_USAGE && may_lack_values) return ODP_OK;
    if (rc == ODP_OK) rc = odp_hidden_omit_unsent(client, *source, err);
    if (rc == ODP_OK) return ODP_OK;
    odp_source_free(*source);
    *source = NULL;
    return rc;
}

odp_status odp_source_open(odp_client *client, const char *name, odp_inputs inputs, odp_source **source, odp_error *err)
{
    return open_source(client, name, inputs, false, source, err);
}

odp_status odp_source_describe(odp_client *client, const char *name, odp_inputs inputs, odp_source **source,
                               odp_error *err)
{
    return open_source(client, name, inputs, true, source, err);
}

void odp_source_free(odp_source *source)
{
    if (!source) return;
    odp_schema_free(&source->schema);
    odp_schema_free(&source->parameter_fields);
    odp_arena_free(&source->arena);
    odp_free(source);
}

bool odp_source_key_has(const odp_source *source, const char *field)
{
    int at = odp_schema_find(&source->schema, field);
    return source->key_form == ODP_KEY_TRUE && at >= 0 && source->schema.fields[at].key;
}

odp_status odp_source_fail_unfiltered(const odp_source *source, odp_texts missing, odp_error *err)
{
    odp_buf names = {0};
    for (int i = 0; i < missing.count; i++) odp_buf_printf(&names, "%s%s", i ? ", and one on " : "", missing.items[i]);
    const odp_field *example = odp_source_filter_example(source);
    odp_error_set(err, ODP_USAGE, "SAP reads %s only with a filter %s%s", source->name,
                  missing.count ? "on " : "that can be sent to it", odp_buf_text(&names));
    odp_buf_free(&names);
    return odp_set_remedy_for(err, ODP_REMEDY_GIVE_FILTER, missing.count ? missing.items[0] : example->name, NULL);
}

const odp_field *odp_source_filter_example(const odp_source *source)
{
    const odp_field *best = NULL;
    for (const odp_field *field = source->schema.fields; field < source->schema.fields + source->schema.count; field++)
        if (odp_filter_takes(field, false) && !field->generated && field->role == ODP_ROLE_DATA &&
            (!best || (field->key && !best->key)))
            best = field;
    return best ? best : source->schema.fields;
}
