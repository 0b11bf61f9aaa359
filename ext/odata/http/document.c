#include "odata/http/document.h"

#include "core/parse_json.h"
#include "odata/http/fault.h"
#include "odata/http/url.h"
#include "odata/read/json_scan.h"
#include "odata/read/link.h"
#include "odata/read/page.h"

static odp_status read_to_end(odp_transfer *transfer, const odp_buf *body, odp_error *err)
{
    while (!odp_transfer_is_complete(transfer) && body->size <= ODP_MAX_DOCUMENT_BYTES)
        ODP_TRY(odp_transfer_read(transfer, err));
    if (body->size <= ODP_MAX_DOCUMENT_BYTES) return ODP_OK;
    return odp_fail(err, ODP_ERROR, "the reply is larger than %d MiB", ODP_MAX_DOCUMENT_BYTES >> 20);
}

odp_status odp_document_get(odp_client *client, const odp_request *request, odp_document_reader *reader, void *context,
                            odp_error *err)
{
    for (int failures = 1;; failures++) {
        odp_buf body = {0};
        odp_transfer *transfer;
        odp_status rc = odp_client_send(client, request, &body, &transfer, err);
        if (rc == ODP_OK) rc = read_to_end(transfer, &body, err);
        if (rc == ODP_OK) rc = reader(context, transfer, &body, err);
        if (rc != ODP_OK && transfer) odp_transfer_redact(transfer, err->message, strlen(err->message));
        odp_transfer_close(transfer);
        odp_buf_free(&body);
        if (rc == ODP_OK) return ODP_OK;
        ODP_TRY(odp_client_back_off(client, failures, err));
    }
}

static odp_status fail_syntax(const json_error_t *problem, size_t size, odp_error *err)
{
    if (json_error_code(problem) != json_error_premature_end_of_input && (size_t)problem->position < size)
        return odp_fail(err, ODP_ERROR, "the reply is not valid JSON: %s", problem->text);
    odp_error_set(err, ODP_LATER, "the reply was cut off after %zu bytes", size);
    odp_hint(err, "try again later");
    err->cause = ODP_CAUSE_TRANSIENT;
    return ODP_LATER;
}

static odp_status read_json(void *context, const odp_transfer *transfer, odp_buf *body, odp_error *err)
{
    (void)transfer;
    json_t **data = context;
    json_error_t problem;
    json_t *document;
    const char *text = odp_buf_text(body);
    odp_json_replace_half_pairs(body->data, body->size);
    ODP_TRY(odp_parse_json(text, body->size, JSON_DECODE_INT_AS_REAL, &document, &problem, err));
    if (!document) return fail_syntax(&problem, body->size, err);
    odp_status rc = ODP_OK;
    if (json_object_get(document, "error"))
        rc = odp_fault_explain(200, body->data, body->size, err);
    else if (!(*data = json_incref(json_object_get(document, "d"))))
        rc = odp_fail(err, ODP_ERROR, "the reply is not OData V2: it has no member d");
    json_decref(document);
    return rc;
}

odp_status odp_document_get_json(odp_client *client, const odp_request *request, json_t **data, odp_error *err)
{
    *data = NULL;
    return odp_document_get(client, request, read_json, data, err);
}

/* `next` is the link to this page, or empty for the first. Not every link repeats the options of its request. */
static odp_status get_page(odp_client *client, const char *root, const char *set, const char *expand, const char *next,
                           json_t **data, odp_error *err)
{
    odp_buf target = {0};
    *data = NULL;
    odp_status rc = odp_url_add_path(root, *next ? "" : set, &target, err);
    odp_buf_puts(&target, next);
    if (!strstr(next, "$expand=")) odp_url_add_option("$expand", expand, &target);
    odp_url_add_option("$format", "json", &target);
    if (rc == ODP_OK) rc = odp_buf_check(&target, err);
    odp_request request = {.target = odp_buf_text(&target), .accept = "application/json"};
    if (rc == ODP_OK) rc = odp_document_get_json(client, &request, data, err);
    odp_buf_free(&target);
    return rc;
}

static odp_status visit_page(const json_t *data, odp_entry_visitor *visit, void *context, odp_error *err)
{
    const json_t *entries = json_is_array(data) ? data : json_object_get(data, "results");
    if (!json_is_array(entries)) return odp_fail(err, ODP_ERROR, "the reply has no list of results");
    for (size_t i = 0; i < json_array_size(entries); i++) ODP_TRY(visit(context, json_array_get(entries, i), err));
    return ODP_OK;
}

/* Leaves the link empty on the last page. */
static odp_status find_next(const json_t *data, const char *set, odp_cycle_detector *cycles, odp_link *link,
                            odp_error *err)
{
    const json_t *next = json_object_get(data, "__next");
    if (!next || json_is_null(next)) return ODP_OK;
    const char *text = json_string_value(json_is_object(next) ? json_object_get(next, "uri") : next);
    if (text) ODP_TRY(odp_link_parse(text, set, link, err));
    if (!link->has_skiptoken && !link->has_skip) return odp_fail(err, ODP_ERROR, "a next link names no page");
    return odp_cycle_detector_visit(cycles, odp_buf_text(&link->relative), err);
}

odp_status odp_document_list(odp_client *client, const char *root, const char *set, const char *expand,
                             odp_entry_visitor *visit, void *context, odp_error *err)
{
    odp_cycle_detector cycles = {0};
    odp_link link = {0};
    odp_status rc;
    do {
        json_t *data;
        rc = get_page(client, root, set, expand, odp_buf_text(&link.relative), &data, err);
        odp_link_free(&link);
        if (rc == ODP_OK) rc = visit_page(data, visit, context, err);
        if (rc == ODP_OK) rc = find_next(data, set, &cycles, &link, err);
        json_decref(data);
    } while (rc == ODP_OK && link.relative.size);
    odp_link_free(&link);
    return rc;
}
