#include "odata/read/subscription.h"

#include <stdlib.h>

#include "odata/http/document.h"
#include "odata/http/url.h"
#include "odata/read/datetime.h"

enum { MOST_LINKS = 1000000 };

static odp_status add_link(void *context, const json_t *entry, odp_error *err)
{
    odp_delta_links *links = context;
    const char *token = json_string_value(json_object_get(entry, "DeltaToken"));
    const char *created = json_string_value(json_object_get(entry, "CreatedAt"));
    const json_t *is_init = json_object_get(entry, "IsInitialLoad");
    odp_datetime moment;
    if (!token || !*token || !json_is_boolean(is_init) || !created ||
        !odp_datetime_parse(created, strlen(created), &moment))
        return odp_fail(err, ODP_ERROR, "an entry lacks a valid DeltaToken, CreatedAt or IsInitialLoad");
    if (links->count == MOST_LINKS) return odp_fail(err, ODP_ERROR, "it lists more than %d tokens", MOST_LINKS);
    odp_delta_link link = {odp_arena_text(&links->arena, token), moment.ms - moment.offset_ms, json_is_true(is_init)};
    if (!link.token || !odp_grow(&links->items, &links->capacity, (size_t)links->count + 1, sizeof link))
        return odp_fail_memory(err);
    links->items[links->count++] = link;
    return ODP_OK;
}

/* CreatedAt has whole seconds. Within one, the token's own counter decides. */
static int compare_links(const void *left, const void *right)
{
    const odp_delta_link *a = left;
    const odp_delta_link *b = right;
    if (a->created_ms != b->created_ms) return a->created_ms < b->created_ms ? -1 : 1;
    return strcmp(a->token, b->token);
}

odp_status odp_subscription_links(odp_client *client, const odp_source *source, odp_delta_links *links, odp_error *err)
{
    odp_delta_links_free(links);
    if (!source->links_set) return ODP_OK;
    if (odp_document_list(client, source->root, source->links_set, NULL, add_link, links, err) != ODP_OK) {
        odp_delta_links_free(links);
        return odp_context(err, "reading %s", source->links_set);
    }
    if (links->count) qsort(links->items, (size_t)links->count, sizeof *links->items, compare_links);
    return ODP_OK;
}

int odp_delta_links_find(const odp_delta_links *links, const char *token)
{
    for (int i = 0; token && i < links->count; i++)
        if (strcmp(links->items[i].token, token) == 0) return i;
    return -1;
}

void odp_delta_links_free(odp_delta_links *links)
{
    odp_free(links->items);
    odp_arena_free(&links->arena);
    *links = (odp_delta_links){0};
}

static odp_status keep_csrf_token(void *token, const odp_transfer *transfer, odp_buf *body, odp_error *err)
{
    (void)body;
    const char *header = odp_transfer_header(transfer, "X-CSRF-Token", 0);
    if (header) odp_buf_puts(token, header);
    return odp_buf_check(token, err);
}

/* Gateway takes a POST only with a token from an earlier GET. */
static odp_status fetch_csrf_token(odp_client *client, const char *root, odp_buf *token, odp_error *err)
{
    odp_buf target = {0};
    odp_status rc = odp_url_add_path(root, "", &target, err);
    odp_request request = {.target = odp_buf_text(&target), .accept = "application/json", .csrf_token = "Fetch"};
    if (rc == ODP_OK) rc = odp_document_get(client, &request, keep_csrf_token, token, err);
    odp_buf_free(&target);
    return rc;
}

static odp_status read_flag(const json_t *data, const char *function, const char *name, bool *flag, odp_error *err)
{
    const json_t *result = json_object_get(data, function);
    const json_t *value = json_object_get(result ? result : data, name);
    *flag = json_is_true(value);
    return json_is_boolean(value) ? ODP_OK : odp_fail(err, ODP_ERROR, "the reply has no %s", name);
}

static odp_status call(odp_client *client, const char *root, const odp_function *function, const char *flag_name,
                       bool *flag, odp_error *err)
{
    odp_buf target = {0};
    odp_buf csrf_token = {0};
    json_t *data = NULL;
    odp_request request = {.accept = "application/json", .post = strcmp(function->method, "POST") == 0, .once = true};
    odp_status rc = odp_url_add_path(root, function->name, &target, err);
    if (!request.post) odp_url_add_option("$format", "json", &target); /* Gateway refuses it on a POST */
    if (rc == ODP_OK) rc = odp_buf_check(&target, err);
    if (rc == ODP_OK && request.post) rc = fetch_csrf_token(client, root, &csrf_token, err);
    request.target = odp_buf_text(&target);
    request.csrf_token = csrf_token.size ? odp_buf_text(&csrf_token) : NULL;
    if (rc == ODP_OK) rc = odp_document_get_json(client, &request, &data, err);
    if (rc == ODP_OK) rc = read_flag(data, function->name, flag_name, flag, err);
    json_decref(data);
    odp_buf_free(&csrf_token);
    odp_buf_free(&target);
    if (rc != ODP_OK) odp_context(err, "calling %s", function->name);
    return rc;
}

odp_status odp_subscription_exists(odp_client *client, const odp_source *source, bool *exists, odp_error *err)
{
    *exists = false;
    if (source->subscribed.name) return call(client, source->root, &source->subscribed, "SubscribedFlag", exists, err);
    odp_delta_links links = {0};
    odp_status rc = odp_subscription_links(client, source, &links, err);
    *exists = links.count > 0;
    odp_delta_links_free(&links);
    return rc;
}

odp_status odp_subscription_end(odp_client *client, const odp_source *source, odp_error *err)
{
    static const char by_hand[] = "have the subscription deleted in ODQMON";
    if (!source->terminate.name)
        return odp_fail_hint(err, ODP_DECISION, by_hand, "cannot tell which function ends the subscription to %s",
                             source->name);
    bool confirmed;
    ODP_TRY(call(client, source->root, &source->terminate, "ResultFlag", &confirmed, err));
    if (confirmed && !source->subscribed.name) return ODP_OK; /* the list can take minutes to empty */
    bool exists;
    ODP_TRY(odp_subscription_exists(client, source, &exists, err));
    return exists ? odp_fail_hint(err, ODP_ERROR, by_hand, "SAP did not end the subscription to %s", source->name)
                  : ODP_OK;
}
