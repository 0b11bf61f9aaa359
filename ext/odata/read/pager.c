#include "odata/read/pager.h"

#include "odata/read/filter.h"

static void close_page(odp_pager *pager)
{
    odp_page_close(pager->page);
    pager->page = NULL;
    pager->page_gave_rows = false;
}

static void drop_position(odp_pager *pager)
{
    close_page(pager);
    if (pager->whole) odp_whole_close(pager->whole);
    odp_free(pager->whole);
    pager->whole = NULL;
    odp_buf_free(&pager->next);
    odp_buf_free(&pager->token);
}

void odp_pager_close(odp_pager *pager)
{
    drop_position(pager);
    odp_buf_free(&pager->filter);
}

odp_status odp_pager_seek(odp_pager *pager, const char *next, odp_error *err)
{
    drop_position(pager);
    *pager = (odp_pager){.client = pager->client,
                         .read = pager->read,
                         .optional = pager->optional,
                         .can_take_back = pager->can_take_back,
                         .requests = pager->requests,
                         .rejected = pager->rejected,
                         .must_reread = pager->must_reread,
                         .filter = pager->filter};
    if (!next) return ODP_OK;
    odp_buf_puts(&pager->next, next);
    ODP_TRY(odp_buf_check(&pager->next, err));
    return odp_cycle_detector_visit(&pager->cycles, next, err);
}

static odp_status open_page(odp_pager *pager, odp_error *err)
{
    const char *next = pager->next.size ? odp_buf_text(&pager->next) : NULL;
    pager->requests++;
    ODP_TRY(odp_page_open(pager->client, pager->read, next, &pager->page, err));
    if (!next) pager->answered_at = odp_client_server_time_ms(pager->client);
    return ODP_OK;
}

static odp_status turn_page(odp_pager *pager, odp_error *err)
{
    const odp_page_end *ending = odp_page_ending(pager->page);
    pager->goes_in_circles = ending->next && odp_cycle_detector_visit(&pager->cycles, ending->next, err) != ODP_OK;
    if (pager->goes_in_circles) return err->status;
    if (!pager->next.size) pager->tracked = ending->tracked;
    pager->is_complete = !ending->next;
    pager->next.size = pager->token.size = 0;
    if (ending->next) odp_buf_puts(&pager->next, ending->next);
    if (!ending->next && ending->token) odp_buf_puts(&pager->token, ending->token);
    pager->pages++;
    pager->failures = 0;
    close_page(pager);
    return pager->next.failed || pager->token.failed ? odp_fail_memory(err) : ODP_OK;
}

static odp_status advance_whole(odp_pager *pager, odp_batch **batch, odp_error *err)
{
    odp_whole *whole = pager->whole;
    if (!whole) {
        if (!(whole = pager->whole = odp_alloc(sizeof *whole))) return odp_fail_memory(err);
        whole->must_reread = pager->must_reread;
        ODP_TRY(odp_whole_open(whole, pager->client, pager->read, odp_buf_text(&pager->next), err));
    }
    odp_status rc = odp_whole_next(whole, batch, &pager->next, err);
    pager->must_reread = whole->must_reread;
    pager->answered_at = whole->windows.answered_at;
    pager->requests += whole->windows.requests;
    whole->windows.requests = 0;
    if (whole->windows.replies_ended) pager->failures = 0;
    whole->windows.replies_ended = 0;
    if (rc != ODP_OK || *batch) return rc;
    pager->is_complete = !pager->next.size;
    pager->pages++;
    return ODP_OK;
}

static bool is_past_first_request(const odp_pager *pager)
{
    return pager->next.size || (pager->whole && pager->whole->windows.has_answered);
}

static odp_status advance(odp_pager *pager, odp_batch **batch, odp_error *err)
{
    if (odp_read_is_ordinary(pager->read)) return advance_whole(pager, batch, err);
    if (!pager->page) ODP_TRY(open_page(pager, err));
    ODP_TRY(odp_page_next(pager->page, batch, err));
    if (!*batch) return turn_page(pager, err);
    pager->page_gave_rows = true;
    return ODP_OK;
}

static bool leave_out_lists(odp_pager *pager)
{
    odp_buf *rest = &pager->filter;
    const char *required = pager->read->least_filter;
    bool requires_list = required && odp_filter_has_list(required);
    if (requires_list || !odp_filter_has_list(pager->read->filter)) return false;
    rest->size = 0;
    odp_filter_without_lists(pager->read->filter, rest);
    if (!rest->size) return false;
    const char *text = odp_buf_text(rest);
    if (!rest->failed) pager->read->filter = text;
    return !rest->failed;
}

static bool leave_out_an_option(odp_pager *pager)
{
    odp_read *read = pager->read;
    if (odp_read_can_spare_filter(read) && (pager->optional & ODP_OPTION_FILTER)) {
        if (leave_out_lists(pager)) return true;
        read->filter = read->least_filter;
        pager->rejected |= ODP_OPTION_FILTER;
    } else if (read->select && (pager->optional & ODP_OPTION_SELECT)) {
        read->select = NULL;
        pager->rejected |= ODP_OPTION_SELECT;
    } else if (read->top && (pager->optional & ODP_OPTION_TOP)) {
        read->top = 0;
        pager->rejected = (pager->rejected & ~(unsigned)ODP_OPTION_SELECT) | ODP_OPTION_TOP;
    } else {
        return false;
    }
    return true;
}

odp_status odp_pager_may_restart(odp_pager *pager, int failures, odp_error *err)
{
    if (is_past_first_request(pager) && err->cause != ODP_CAUSE_PAGE_GONE)
        return err->status; /* it has had its retries */
    if (err->cause != ODP_CAUSE_REJECTED) return odp_client_back_off(pager->client, failures, err);
    return leave_out_an_option(pager) ? ODP_OK : err->status;
}

static odp_status may_repeat_first_page(odp_pager *pager, odp_error *err)
{
    if (pager->can_take_back) return err->status;
    pager->failures += err->cause != ODP_CAUSE_REJECTED;
    return odp_pager_may_restart(pager, pager->failures, err);
}

static odp_status may_repeat_later_page(odp_pager *pager, odp_error *err)
{
    pager->failures++;
    /* A link that SAP refuses would stay refused, however often a later sync came back to it. */
    if (err->cause == ODP_CAUSE_REJECTED || err->cause == ODP_CAUSE_NOT_FOUND) err->cause = ODP_CAUSE_PAGE_GONE;
    if (err->cause == ODP_CAUSE_PAGE_GONE && pager->failures > 1 && pager->can_take_back) return err->status;
    if (odp_client_back_off(pager->client, pager->failures, err) == ODP_OK) return ODP_OK;
    if (err->cause == ODP_CAUSE_CANNOT_OPEN) err->cause = ODP_CAUSE_PAGE_GONE;
    return err->status;
}

odp_status odp_pager_next(odp_pager *pager, odp_pager_step *step, odp_batch **batch, odp_error *err)
{
    *batch = NULL;
    while (advance(pager, batch, err) != ODP_OK) {
        bool gave_rows = pager->page_gave_rows;
        close_page(pager);
        if ((gave_rows && !pager->can_take_back) || (pager->whole && pager->whole->must_start_over)) return err->status;
        ODP_TRY(is_past_first_request(pager) ? may_repeat_later_page(pager, err) : may_repeat_first_page(pager, err));
        if (gave_rows) {
            *step = ODP_PAGER_PAGE_AGAIN;
            return ODP_OK;
        }
    }
    *step = *batch ? ODP_PAGER_ROWS : ODP_PAGER_PAGE_END;
    return ODP_OK;
}
