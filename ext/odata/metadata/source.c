#include "odata/metadata/source.h"

#include "core/nearest.h"
#include "core/sqlite.h"
#include "odata/http/document.h"
#include "odata/http/url.h"
#include "odata/metadata/catalog.h"
#include "odata/metadata/fields.h"
#include "odata/metadata/functions.h"
#include "odata/metadata/hidden.h"

enum { LONGEST_NAME = 1024, LISTED_SETS = 8, ROOT_SEGMENTS = 5 };

static const char gateway_path[] = "/sap/opu/odata/";

/* A source on its way from a name to a description. */
typedef struct search {
    odp_client *client;
    const char *service; /* as typed: a name or a path */
    const char *set;     /* or NULL */
    const char *root;
    odp_metadata metadata;
    odp_arena *arena;
} search;

static const char *join(odp_arena *arena, const char *left, const char *right)
{
    char *text = sqlite3_mprintf("%s/%s", left, right);
    if (!text) arena->failed = true;
    const char *copy = odp_arena_text(arena, text);
    sqlite3_free(text);
    return copy;
}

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
    const char *root = join(wanted->arena, "/sap/opu/odata/sap", name);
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
    return !set->is_links && (set->is_odp || !service_is_odp);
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

static odp_status describe(const search *wanted, odp_source *source, odp_error *err)
{
    const odp_metadata *metadata = &wanted->metadata;
    odp_arena *arena = &source->arena;
    const odp_entity_set *set;
    ODP_TRY(choose_set(wanted, &set, err));
    source->name = join(arena, wanted->service, set->name);
    source->root = wanted->root;
    source->set = odp_arena_text(arena, set->name);
    source->is_odp = set->is_odp;
    if (set->links) {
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
    if (strstr(name, "://") || strpbrk(name, "?@"))
        return odp_fail_hint(err, ODP_USAGE, forms, "a source is not a URL: host, logon and client belong to a system");
    const char *slash = strchr(name, '/');
    bool has_too_many_parts = slash && slash != name && strchr(slash + 1, '/');
    if (!*name || strlen(name) > LONGEST_NAME || has_too_many_parts)
        return odp_fail_hint(err, ODP_USAGE, forms, "'%.100s' cannot be the name of a source", name);
    return ODP_OK;
}

static odp_status locate(search *wanted, const char *name, odp_error *err)
{
    ODP_TRY(odp_source_name_check(name, err));
    size_t size = strlen(name);
    char *copy = odp_arena_copy(wanted->arena, name, size > 1 && name[size - 1] == '/' ? size - 1 : size);
    if (!copy) return odp_fail_memory(err);
    if (*copy == '/') ODP_TRY(odp_url_check_path(copy, err));
    odp_status rc = *copy == '/' ? locate_by_path(wanted, copy, err) : locate_by_name(wanted, copy, err);
    if (rc == ODP_ERROR) odp_context(err, "%s", wanted->service);
    return rc;
}

odp_status odp_source_open(odp_client *client, const char *name, odp_source **source, odp_error *err)
{
    if (!(*source = odp_alloc(sizeof **source))) return odp_fail_memory(err);
    search wanted = {.client = client, .arena = &(*source)->arena};
    odp_status rc = locate(&wanted, name, err);
    if (rc == ODP_OK) rc = describe(&wanted, *source, err);
    odp_metadata_free(&wanted.metadata);
    if (rc == ODP_OK) rc = odp_hidden_omit_unsent(client, *source, err);
    if (rc == ODP_OK) return ODP_OK;
    odp_source_free(*source);
    *source = NULL;
    return rc;
}

void odp_source_free(odp_source *source)
{
    if (!source) return;
    odp_schema_free(&source->schema);
    odp_arena_free(&source->arena);
    odp_free(source);
}

bool odp_source_key_has(const odp_source *source, const char *field)
{
    int at = odp_schema_find(&source->schema, field);
    return source->key_form == ODP_KEY_TRUE && at >= 0 && source->schema.fields[at].key;
}
