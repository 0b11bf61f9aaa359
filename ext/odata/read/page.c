#include "odata/read/page.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/key.h"
#include "odata/http/fault.h"
#include "odata/http/request.h"
#include "odata/http/url.h"
#include "odata/read/decoder.h"
#include "odata/read/link.h"

struct odp_page {
    odp_read_kind kind;
    const char *set;
    const odp_schema *schema;
    const odp_masker *masker;
    bool is_private;
    odp_decoder *decoder;
    odp_transfer *transfer;
    bool has_ended;
    odp_page_end ending;
    odp_arena arena;
};

/* Nothing says which field a quotation is from. SAP's code and transaction stay, by which its log has the rest. */
static odp_status withhold_quotation(const odp_page *page, odp_error *err)
{
    size_t size = strlen(err->message);
    if (!page->is_private || !err->quoted_bytes) return err->status;
    size = size > err->quoted_bytes ? size - err->quoted_bytes : 0;
    snprintf(err->message + size, sizeof err->message - size,
             "; the reply is not quoted, as it may hold personal data");
    err->quoted_bytes = 0;
    return err->status;
}

/* Without its $skiptoken, a request for a later page would start the extraction again; for an init, silently. */
static odp_status check_names_page(const odp_link *link, odp_read_kind kind, odp_error *err)
{
    if (link->has_skiptoken || (link->has_skip && kind == ODP_READ_SNAPSHOT)) return ODP_OK;
    return odp_fail(err, ODP_ERROR, "the link to the next page has no $skiptoken");
}

static odp_status add_later_page(const odp_read *read, const char *next, odp_buf *target, odp_error *err)
{
    odp_link link = {0};
    odp_status rc = odp_link_parse(next, read->set, &link, err); /* it may come from a file */
    if (rc == ODP_OK) rc = check_names_page(&link, read->kind, err);
    if (rc == ODP_OK) rc = odp_url_add_path(read->root, "", target, err);
    odp_buf_puts(target, odp_buf_text(&link.relative));
    odp_link_free(&link);
    return rc;
}

static void add_number_option(const char *name, int64_t number, odp_buf *target)
{
    if (number <= 0) return;
    odp_url_begin_option(target);
    odp_buf_printf(target, "%s=%" PRId64, name, number);
}

static odp_status add_first_page(const odp_read *read, odp_buf *target, odp_error *err)
{
    ODP_TRY(odp_url_add_path(read->root, read->set, target, err));
    if (read->kind == ODP_READ_DELTA) {
        if (!read->token || !*read->token) return odp_fail(err, ODP_ERROR, "a delta needs a token to start from");
        odp_link_add_delta_token(read->token, target);
    }
    odp_url_add_option("$select", read->select, target);
    odp_url_add_option("$filter", read->filter, target);
    odp_url_add_option("$orderby", read->order, target);
    add_number_option("$skip", read->skip, target);
    add_number_option("$top", read->top, target);
    odp_url_add_option("$inlinecount", read->wants_count ? "allpages" : NULL, target);
    return ODP_OK;
}

static odp_status send_request(odp_page *page, odp_client *client, const odp_read *read, const char *next,
                               odp_error *err)
{
    char prefer[80];
    snprintf(prefer, sizeof prefer, "%sodata.maxpagesize=%" PRId64,
             read->kind == ODP_READ_INIT ? "odata.track-changes," : "",
             read->page_size > 0 ? read->page_size : ODP_DEFAULT_PAGE_SIZE);
    odp_buf target = {0};
    odp_status rc = next ? add_later_page(read, next, &target, err) : add_first_page(read, &target, err);
    odp_binding_apply(read->binding, &target);
    odp_url_add_option("$format", "json", &target);
    if (rc == ODP_OK) rc = odp_buf_check(&target, err);
    odp_request request = {.target = odp_buf_text(&target),
                           .accept = "application/json",
                           .prefer = prefer,
                           .once = true,
                           .fresh = !next && read->kind != ODP_READ_SNAPSHOT,
                           .is_private = read->is_private};
    if (rc == ODP_OK) rc = odp_client_send(client, &request, odp_decoder_input(page->decoder), &page->transfer, err);
    odp_buf_free(&target);
    /* An ordinary service may answer an option that it lacks with 501, or any other status. */
    odp_buf *body = odp_decoder_input(page->decoder);
    bool has_paging_options =
        read->order || read->wants_count || read->skip || (read->top && odp_read_is_ordinary(read));
    if (rc == ODP_ERROR && err->cause == ODP_CAUSE_NONE && has_paging_options &&
        odp_fault_is_odata(odp_buf_text(body), body->size))
        err->cause = ODP_CAUSE_REJECTED;
    /* What SAP answers to a link that has expired is not documented. */
    if (rc == ODP_ERROR && next && (err->cause == ODP_CAUSE_NOT_FOUND || err->cause == ODP_CAUSE_REJECTED))
        err->cause = ODP_CAUSE_PAGE_GONE;
    return rc == ODP_OK ? ODP_OK : withhold_quotation(page, err);
}

static bool confirms_tracking(const odp_transfer *transfer)
{
    const char *applied;
    for (int i = 0; (applied = odp_transfer_header(transfer, "Preference-Applied", i)); i++)
        if (sqlite3_strlike("%odata.track-changes%", applied, 0) == 0) return true;
    return false;
}

odp_status odp_page_open(odp_client *client, const odp_read *read, const char *next, odp_page **page, odp_error *err)
{
    *page = NULL;
    odp_page *opened = odp_alloc(sizeof *opened);
    if (!opened) return odp_fail_memory(err);
    opened->kind = read->kind;
    opened->schema = read->schema;
    opened->masker = read->masker;
    opened->is_private = read->is_private;
    opened->set = odp_arena_text(&opened->arena, read->set);
    odp_status rc = opened->set ? odp_decoder_open(read->schema, &opened->decoder, err) : odp_fail_memory(err);
    if (rc == ODP_OK) rc = send_request(opened, client, read, next, err);
    if (rc != ODP_OK) {
        odp_page_close(opened);
        return rc;
    }
    opened->ending.tracked = confirms_tracking(opened->transfer);
    *page = opened;
    return ODP_OK;
}

static odp_status take_link(odp_page *page, const char *text, bool is_next, odp_error *err)
{
    if (!text) return ODP_OK;
    odp_link link = {0};
    odp_status rc = odp_link_parse(text, page->set, &link, err);
    bool is_delta_link = link.delta_token.size && (!is_next || (!link.has_skiptoken && !link.has_skip));
    if (rc == ODP_OK && is_delta_link) {
        page->ending.token = odp_arena_text(&page->arena, odp_buf_text(&link.delta_token));
    } else if (rc == ODP_OK && is_next) {
        rc = check_names_page(&link, page->kind, err);
        page->ending.next = odp_arena_text(&page->arena, odp_buf_text(&link.relative));
    }
    odp_link_free(&link);
    return page->arena.failed ? odp_fail_memory(err) : rc;
}

/* Here, before anything can store a row, hash it or name it in a message. */
static odp_status mask(const odp_page *page, odp_batch **batch, odp_error *err)
{
    if (!page->masker || odp_mask_batch(page->masker, page->schema, *batch, err) == ODP_OK) return ODP_OK;
    odp_batch_free(*batch);
    *batch = NULL;
    return err->status;
}

odp_status odp_page_next(odp_page *page, odp_batch **batch, odp_error *err)
{
    *batch = NULL;
    while (!page->has_ended) {
        bool is_complete = odp_transfer_is_complete(page->transfer);
        if (odp_decoder_next(page->decoder, is_complete, batch, err) != ODP_OK) {
            odp_transfer_redact(page->transfer, err->message, strlen(err->message));
            return withhold_quotation(page, err);
        }
        if (*batch) return mask(page, batch, err);
        if (is_complete) {
            ODP_TRY(take_link(page, odp_decoder_next_link(page->decoder), true, err));
            ODP_TRY(take_link(page, odp_decoder_delta_link(page->decoder), false, err));
            page->ending.count = odp_decoder_count(page->decoder);
            page->has_ended = true;
        } else {
            ODP_TRY(odp_transfer_read(page->transfer, err));
        }
    }
    return ODP_OK;
}

const odp_page_end *odp_page_ending(const odp_page *page)
{
    return &page->ending;
}

void odp_page_close(odp_page *page)
{
    if (!page) return;
    odp_transfer_close(page->transfer);
    odp_decoder_close(page->decoder);
    odp_arena_free(&page->arena);
    odp_free(page);
}

odp_status odp_page_check_cell(const odp_schema *schema, odp_row row, int column, odp_error *err)
{
    const odp_value *cell = odp_row_cell(row, column);
    const odp_field *field = &schema->fields[column];
    if (cell->kind != ODP_BAD && cell->kind != ODP_ABSENT) return ODP_OK;
    odp_buf text = {0};
    odp_buf_puts(&text, schema->key_count ? "in the row with " : "in one row");
    odp_key_describe(schema, row, &text);
    odp_buf_printf(&text, ", the field %s ", field->name);
    if (cell->kind == ODP_ABSENT) {
        odp_buf_puts(&text, "is missing");
    } else {
        odp_buf_puts(&text, "holds ");
        odp_value_describe(cell, &text);
        odp_buf_printf(&text, ", which is not a valid %s", odp_edm_name(field->edm));
    }
    odp_status rc = text.failed ? odp_fail_memory(err) : odp_fail(err, ODP_ERROR, "%s", odp_buf_text(&text));
    odp_buf_free(&text);
    return rc;
}

/* Brent's method: the anchor moves at each power of two, so a circle of any length comes back to it. */
odp_status odp_cycle_detector_visit(odp_cycle_detector *cycles, const char *next, odp_error *err)
{
    uint64_t hash = odp_hash_bytes(0, next, strlen(next));
    if (cycles->steps > 0 && (hash == cycles->last || hash == cycles->anchor))
        return odp_fail(err, ODP_ERROR, "SAP's next link leads to a page that was already read");
    cycles->last = hash;
    cycles->steps++;
    if ((cycles->steps & (cycles->steps - 1)) == 0) cycles->anchor = hash;
    return ODP_OK;
}
