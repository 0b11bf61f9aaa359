#include "service.h"

#include "catalog.h"
#include "metadata.h"
#include "ordinary.h"
#include "reads.h"
#include "reply.h"
#include "subscription.h"

#include <string.h>

static void reply_service_document(request *call, const source *sources)
{
    json_t *sets = json_array();
    for (const source *each = sources; each; each = each->next) {
        json_array_append_new(sets, json_string(each->set));
        if (source_has_delta(each)) json_array_append_new(sets, json_string(each->links_set));
    }
    reply_json(call, 200, json_pack("{s{so}}", "d", "EntitySets", sets));
}

static bool is_changes_after(const char *resource, const source *from)
{
    return source_has_delta(from) && text_starts(resource, from->links_set) &&
           sqlite3_strglob("('*')/ChangesAfter", resource + strlen(from->links_set)) == 0;
}

static bool reply_about_subscription(request *call, const source *from)
{
    if (!source_has_delta(from)) return false;
    pthread_mutex_lock(&call->gateway->subscriptions_lock);
    if (text_is(call->resource, from->links_set)) subscription_reply_links(call, from);
    if (text_is(call->resource, from->subscribed_function)) subscription_reply_subscribed(call, from);
    if (text_is(call->resource, from->terminate_function)) subscription_reply_terminate(call, from);
    pthread_mutex_unlock(&call->gateway->subscriptions_lock);
    return call->status != 0;
}

static void reply_resource(request *call, source *sources)
{
    for (source *each = sources; each; each = each->next) {
        if (!ordinary_is_named(call, each)) continue;
        ordinary_reply(call, each);
        return;
    }
    if (request_option(call, "$orderby")) {
        reply_unsupported(call, "$orderby");
        return;
    }
    for (source *each = sources; each; each = each->next) {
        if (!text_is(call->resource, each->set) && !is_changes_after(call->resource, each)) continue;
        reads_reply(call, each);
        return;
    }
    for (const source *each = sources; each; each = each->next) {
        if (reply_about_subscription(call, each)) return;
    }
    reply_not_found(call, call->resource);
}

static void reply_service(request *call)
{
    source *sources = source_list(request_open_file(call), &call->settings, call->service);
    if (!sources) {
        reply_error(call, 403, CODE_NO_SERVICE, "No service found for namespace '', name '%s', version '0001'",
                    call->service);
    } else if (text_is(call->kind, "metadata")) {
        metadata_reply(call, sources);
    } else if (reply_require_json(call)) {
        if (text_is(call->kind, "service"))
            reply_service_document(call, sources);
        else
            reply_resource(call, sources);
    }
}

void service_reply(request *call)
{
    const char *method = text_is(call->kind, "terminate") ? switch_text(&call->settings, "terminate_method") : "GET";
    if (!call->service)
        reply_html(call, 404, "Service cannot be reached", "");
    else if (switch_is(&call->settings, "detour", "accepted"))
        reply_status(call, 202, "");
    else if (switch_is(&call->settings, "detour", "redirect"))
        reply_status(call, 302, "");
    else if (!text_is(call->method, method))
        reply_error(call, 405, CODE_BAD_REQUEST, "This resource takes only %s", method);
    else if (text_is(call->kind, "catalog"))
        catalog_reply(call);
    else
        reply_service(call);
    if (call->db.error) reply_error(call, 500, CODE_INTERNAL, "The simulator's file failed: %s", call->db.error);
}
