#include "catalog.h"

#include "links.h"
#include "reply.h"

#include <limits.h>
#include <string.h>

/* Services that are no ODP sources make up most of a real catalog. They come first, and cannot be read. */
static source *with_padding(request *call, source *sources)
{
    for (long long i = switch_number(&call->settings, "catalog_padding"); i > 0; i--) {
        source *filler = pool_alloc(&call->memory, sizeof *filler);
        *filler = (source){.next = sources, .set = "WorkItemSet", .process = PROCESS_NONE};
        filler->service = pool_format(&call->memory, "APP_%05lld_SRV", i);
        filler->description = pool_format(&call->memory, "Application %lld", i);
        sources = filler;
    }
    return sources;
}

static const source *next_service(const source *first)
{
    const source *each = first;
    while (each && text_is(each->service, first->service)) each = each->next;
    return each;
}

static const char *address_of(request *call, const char *resource)
{
    return pool_format(&call->memory, "%s%s/%s", request_origin(call), call->root, resource);
}

static json_t *entry_metadata(const char *uri, const char *type)
{
    return json_pack("{ss ss ss}", "id", uri, "uri", uri, "type", type);
}

static json_t *set_entry(request *call, const char *service, const char *set)
{
    const char *id = pool_upper(&call->memory, set);
    const char *service_id = pool_format(&call->memory, "%s_0001", service);
    const char *uri =
        address_of(call, pool_format(&call->memory, "EntitySetCollection(ID='%s',SrvIdentifier='%s')", id, service_id));
    return json_pack("{so ss ss ss ss ss}", "__metadata", entry_metadata(uri, "CATALOGSERVICE.EntitySet"), "ID", id,
                     "SrvIdentifier", service_id, "Description", set, "TechnicalServiceName", service,
                     "TechnicalServiceVersion", "0001");
}

static json_t *set_entries(request *call, const source *first)
{
    json_t *sets = json_array();
    for (const source *each = first; each && text_is(each->service, first->service); each = each->next) {
        json_array_append_new(sets, set_entry(call, each->service, each->set));
        if (source_has_delta(each)) json_array_append_new(sets, set_entry(call, each->service, each->links_set));
    }
    return json_pack("{so}", "results", sets);
}

static const char *service_url(request *call, const char *service)
{
    const switches *settings = &call->settings;
    const char *origin = request_origin(call);
    if (switch_is(settings, "link_origin", "foreign"))
        origin = pool_format(&call->memory, "http://LOCALHOST:%d", call->port);
    if (switch_is(settings, "catalog_urls", "path")) origin = "";
    const char *version = switch_is(settings, "catalog_urls", "versioned") ? ";v=0001" : "";
    return pool_format(&call->memory, "%s" ODATA_ROOT "sap/%s%s", origin, service, version);
}

static json_t *service_entry(request *call, const source *first)
{
    pool *memory = &call->memory;
    const char *id = pool_format(memory, "%s_0001", first->service);
    const char *uri = address_of(call, pool_format(memory, "ServiceCollection('%s')", id));
    const char *url = service_url(call, first->service);
    bool expand = text_lists(request_option(call, "$expand"), ',', "EntitySets") &&
                  switch_is(&call->settings, "catalog_expand", "honoured");
    json_t *sets = expand ? set_entries(call, first)
                          : json_pack("{s{ss}}", "__deferred", "uri", pool_format(memory, "%s/EntitySets", uri));
    return json_pack("{so ss ss ss si ss ss ss ss sb so}", "__metadata", entry_metadata(uri, "CATALOGSERVICE.Service"),
                     "ID", id, "Description", first->description, "Title", first->service, "TechnicalServiceVersion", 1,
                     "MetadataUrl", pool_format(memory, "%s/$metadata", url), "TechnicalServiceName", first->service,
                     "ServiceUrl", url, "UpdatedDate", "/Date(1767225600000)/", "IsSapService", false, "EntitySets",
                     sets);
}

/* $filter and $select are ignored, as a real catalog may do. */
static void reply_services(request *call, const source *sources)
{
    long long skip = 0;
    long long top = LLONG_MAX;
    long long page_start = 0;
    if (!request_count_option(call, "$skip", &skip) || !request_count_option(call, "$top", &top) ||
        !request_count_option(call, "$skiptoken", &page_start)) {
        return;
    }
    long long page_size = switch_number(&call->settings, "catalog_page_size");
    long long listed = 0;
    long long index = -skip;
    json_t *entries = json_array();
    json_t *result = allocated(json_pack("{so}", "results", entries));
    for (const source *each = sources; each && index < top; each = next_service(each), index++) {
        if (index < page_start) continue;
        if (page_size > 0 && listed == page_size) {
            const char *token = pool_format(&call->memory, "%lld", index);
            json_object_set_new(result, "__next", json_string(links_with_skip_token(call, token)));
            break;
        }
        json_array_append_new(entries, service_entry(call, each));
        listed++;
    }
    reply_json(call, 200, json_pack("{so}", "d", result));
    call->rows = listed;
}

static void reply_one_service(request *call, const source *sources)
{
    for (const source *each = sources; each; each = next_service(each)) {
        const char *entry = pool_format(&call->memory, "ServiceCollection('%s_0001')", each->service);
        if (!text_starts(call->resource, entry)) continue;
        const char *rest = call->resource + strlen(entry);
        if (*rest && !text_is(rest, "/EntitySets")) break;
        reply_json(call, 200, json_pack("{so}", "d", *rest ? set_entries(call, each) : service_entry(call, each)));
        return;
    }
    reply_not_found(call, call->resource);
}

void catalog_reply(request *call)
{
    if (switch_is(&call->settings, "catalog", "closed")) {
        reply_error(call, 403, CODE_NO_SERVICE,
                    "No service found for namespace '/IWFND/', name 'CATALOGSERVICE', version '0002'");
        return;
    }
    if (!reply_require_json(call)) return;
    if (request_option(call, "$expand") && switch_is(&call->settings, "catalog_expand", "rejected")) {
        reply_unsupported(call, "$expand");
        return;
    }
    const source *sources = with_padding(call, source_list(request_open_file(call), &call->settings, NULL));
    if (!*call->resource)
        reply_json(call, 200, json_pack("{s{s[s]}}", "d", "EntitySets", "ServiceCollection"));
    else if (text_is(call->resource, "ServiceCollection"))
        reply_services(call, sources);
    else
        reply_one_service(call, sources);
}
