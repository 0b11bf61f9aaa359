#include "odata/metadata/catalog.h"

#include "core/sqlite.h"
#include "odata/http/document.h"
#include "odata/http/url.h"
#include "odata/metadata/metadata.h"

enum { MOST_SERVICES = 200000, HIGHEST_VERSION = 9999 };

static const char catalog_root[] = "/sap/opu/odata/IWFND/CATALOGSERVICE;v=2";
static const char collection[] = "ServiceCollection";
static const char usual_path[] = "/sap/opu/odata/sap/";

static const char *copy_member(const json_t *entry, const char *name, odp_arena *arena)
{
    const char *text = json_string_value(json_object_get(entry, name));
    return odp_arena_text(arena, text ? text : "");
}

/* Only the path counts: the host may be one that cannot be reached from here. */
static const char *copy_root(const char *url, odp_arena *arena)
{
    const char *path = odp_url_skip_origin(url);
    size_t size = strcspn(path, "?#");
    while (size > 0 && path[size - 1] == '/') size--;
    odp_buf decoded = {0};
    odp_url_decode(path, size, &decoded);
    arena->failed |= decoded.failed;
    const char *root = odp_arena_text(arena, odp_buf_text(&decoded));
    odp_buf_free(&decoded);
    return root;
}

static const json_t *results_of(const json_t *list)
{
    return json_is_array(list) ? list : json_object_get(list, "results");
}

/* What follows DeltaLinksOf, or a shorter form of it; NULL for another name. */
static const char *linked_name(const char *set)
{
    static const char mark[] = "LinksOf";
    const char *at = *set == 'D' ? strstr(set, mark) : NULL;
    return at ? at + sizeof mark - 1 : NULL;
}

static bool pair_links(const char *linked, odp_service *service)
{
    for (odp_listed_set *set = service->sets; set < service->sets + service->set_count; set++) {
        const char *provider = odp_provider_name(set->name);
        if (strcmp(set->name, linked) != 0 && (!provider || strcmp(provider, linked) != 0)) continue;
        *set = (odp_listed_set){set->name, true, ODP_DELTA_YES};
        return true;
    }
    return false;
}

/* A set's ID is in upper case, and its Description has the true spelling. */
static const char *set_name(const json_t *sets, size_t index)
{
    const char *name = json_string_value(json_object_get(json_array_get(sets, index), "Description"));
    return name ? name : "";
}

/* SAP shortens long names, so a set that is not accounted for may hold the delta links of any other. */
static void judge_sets(const json_t *sets, odp_service *service, odp_arena *arena)
{
    size_t count = json_array_size(sets);
    if (count == 0 || count > ODP_MAX_SETS || !(service->sets = odp_arena_alloc(arena, count * sizeof *service->sets)))
        return;
    for (size_t i = 0; i < count; i++) {
        const char *name = odp_arena_text(arena, set_name(sets, i));
        if (name && *name && !linked_name(name))
            service->sets[service->set_count++] = (odp_listed_set){name, odp_provider_name(name) != NULL, ODP_DELTA_NO};
    }
    bool has_odp = false;
    bool has_strays = false;
    for (size_t i = 0; i < count; i++) {
        const char *linked = linked_name(set_name(sets, i));
        if (linked && !pair_links(linked, service)) has_odp = has_strays = true;
    }
    for (int i = 0; i < service->set_count; i++) {
        has_odp |= service->sets[i].is_odp;
        has_strays |= !service->sets[i].is_odp;
    }
    service->is_settled = !has_odp || !has_strays;
    for (int i = 0; !service->is_settled && i < service->set_count; i++)
        if (service->sets[i].delta == ODP_DELTA_NO) service->sets[i].delta = ODP_DELTA_UNKNOWN;
}

/* Passes over a service whose path cannot be used. */
static odp_status keep_service(odp_catalog *catalog, odp_service service, odp_error *err)
{
    if (catalog->arena.failed) return odp_fail_memory(err);
    if (catalog->count == MOST_SERVICES) return odp_fail(err, ODP_ERROR, "more than %d services", MOST_SERVICES);
    odp_error unusable;
    if (odp_url_check_path(service.root, &unusable) != ODP_OK) return ODP_OK;
    const char *last = strrchr(service.root, '/') + 1;
    service.name = odp_arena_copy(&catalog->arena, last, strcspn(last, ";"));
    if (!service.name || !odp_grow(&catalog->services, &catalog->capacity, (size_t)catalog->count + 1, sizeof service))
        return odp_fail_memory(err);
    catalog->services[catalog->count++] = service;
    return ODP_OK;
}

static odp_status add_service(void *context, const json_t *entry, odp_error *err)
{
    odp_catalog *catalog = context;
    odp_arena *arena = &catalog->arena;
    const char *url = json_string_value(json_object_get(entry, "ServiceUrl"));
    double version = json_number_value(json_object_get(entry, "TechnicalServiceVersion"));
    odp_service service = {.title = copy_member(entry, "Title", arena),
                           .technical_name = copy_member(entry, "TechnicalServiceName", arena),
                           .description = copy_member(entry, "Description", arena),
                           .root = copy_root(url ? url : "", arena),
                           .version = version >= 1 && version <= HIGHEST_VERSION ? (int)version : 1};
    judge_sets(results_of(json_object_get(entry, "EntitySets")), &service, arena);
    return keep_service(catalog, service, err);
}

odp_status odp_catalog_read(odp_client *client, odp_catalog *catalog, odp_error *err)
{
    if (odp_document_list(client, catalog_root, collection, NULL, add_service, catalog, err) == ODP_OK) return ODP_OK;
    return odp_context(err, "reading the catalog");
}

/* Whatever is unusual fails, and is left to the plain reading. */
odp_status odp_catalog_read_sets(odp_client *client, odp_catalog *catalog, odp_error *err)
{
    odp_status rc = odp_document_list(client, catalog_root, collection, "EntitySets", add_service, catalog, err);
    if (rc != ODP_ERROR) return rc == ODP_OK ? rc : odp_context(err, "reading the catalog");
    odp_catalog_free(catalog);
    return odp_catalog_read(client, catalog, err);
}

odp_status odp_catalog_assume(odp_catalog *catalog, const char *name, odp_error *err)
{
    char *root = sqlite3_mprintf("%s%s", usual_path, name);
    if (!root) return odp_fail_memory(err);
    odp_service service = {
        .title = "", .technical_name = "", .description = "", .root = odp_arena_text(&catalog->arena, root)};
    sqlite3_free(root);
    return keep_service(catalog, service, err);
}

static odp_status parse_metadata(void *metadata, const odp_transfer *transfer, odp_buf *body, odp_error *err)
{
    (void)transfer;
    return odp_metadata_parse(odp_buf_text(body), body->size, metadata, err);
}

static odp_status copy_sets(const odp_metadata *metadata, odp_service *service, odp_arena *arena, odp_error *err)
{
    service->set_count = 0;
    service->sets = odp_arena_alloc(arena, ((size_t)metadata->set_count + 1) * sizeof *service->sets);
    for (int i = 0; service->sets && i < metadata->set_count; i++) {
        const odp_entity_set *set = &metadata->sets[i];
        if (set->is_links) continue;
        service->sets[service->set_count++] =
            (odp_listed_set){odp_arena_text(arena, set->name), set->is_odp, set->links ? ODP_DELTA_YES : ODP_DELTA_NO};
    }
    return arena->failed ? odp_fail_memory(err) : ODP_OK;
}

odp_status odp_catalog_settle(odp_client *client, odp_catalog *catalog, odp_service *service, odp_error *err)
{
    odp_metadata metadata = {0};
    odp_buf target = {0};
    service->is_settled = true;
    odp_status rc = odp_url_add_path(service->root, "$metadata", &target, err);
    odp_request request = {.target = odp_buf_text(&target), .accept = "application/xml"};
    if (rc == ODP_OK) rc = odp_document_get(client, &request, parse_metadata, &metadata, err);
    if (rc == ODP_OK) rc = copy_sets(&metadata, service, &catalog->arena, err);
    odp_metadata_free(&metadata);
    odp_buf_free(&target);
    return rc == ODP_OK || rc == ODP_ERROR ? ODP_OK : odp_context(err, "%s", service->name);
}

const char *odp_service_spelling(const odp_service *service)
{
    if (sqlite3_strnicmp(service->root, usual_path, sizeof usual_path - 1) != 0) return service->root;
    const char *rest = service->root + sizeof usual_path - 1;
    const char *version = rest + strcspn(rest, ";/");
    return !*version || strcmp(version, ";v=0001") == 0 || strcmp(version, ";v=1") == 0 ? service->name : service->root;
}

/* Lower is better, and 0 is no match. The name in the URL is unique, where the others need not be. */
static int rank(const odp_service *service, const char *name)
{
    if (sqlite3_stricmp(service->name, name) == 0) return service->version;
    bool is_alias = sqlite3_stricmp(service->title, name) == 0 || sqlite3_stricmp(service->technical_name, name) == 0;
    return is_alias ? HIGHEST_VERSION + service->version : 0;
}

const odp_service *odp_catalog_find(const odp_catalog *catalog, const char *name)
{
    const odp_service *best = NULL;
    for (int i = 0; i < catalog->count; i++) {
        int place = rank(&catalog->services[i], name);
        if (place && (!best || place < rank(best, name))) best = &catalog->services[i];
    }
    return best;
}

void odp_catalog_free(odp_catalog *catalog)
{
    odp_free(catalog->services);
    odp_arena_free(&catalog->arena);
    *catalog = (odp_catalog){0};
}
