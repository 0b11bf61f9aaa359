/* window.h - asks an ordinary set for a stretch of its rows, in key order and with their count as far as the service
 * takes those options. It promises nothing about the reply: a service may ignore any of them. */
#pragma once

#include "odata/read/page.h"

enum {
    ODP_ALL_ROWS = 1000000000, /* as $top or $skip; their sum still fits ABAP's integer */
    ODP_WINDOW_FORMS = 9,
};

typedef struct odp_window {
    int64_t skip;
    int64_t top;        /* or 0 */
    bool is_reversed;   /* in descending order */
    const char *filter; /* in place of the read's; or NULL */
    const char *link;   /* SAP's own next link, in place of all that; or NULL */
} odp_window;

/* Hashes that tell rows apart. Without a key, a row's name is its content. */
typedef struct odp_row_id {
    uint64_t name, content;
} odp_row_id;

/* What has arrived of one reply. */
typedef struct odp_reply {
    int64_t skip, top; /* as they were sent */
    int64_t rows;
    uint64_t first, last; /* names */
    int64_t count;        /* these two are known at its end; -1 if SAP gave none */
    bool has_link;
} odp_reply;

/* Whether neither a link nor our own $top shows that there is more. */
static inline bool odp_reply_may_be_all(const odp_reply *reply)
{
    return !reply->has_link && (!reply->top || reply->rows != reply->top);
}

/* Set the first two members, and the rest zeroed. */
typedef struct odp_windows {
    odp_client *client;
    const odp_read *read;

    int64_t page_size;
    int *keys; /* the columns of SAP's key; none if it has no true one, or they are not all read */
    int key_count;
    int form; /* which of our options SAP takes; 0 is all */
    bool has_answered;
    int64_t answered_at;
    int64_t requests, replies_ended; /* since the owner last cleared them */
    bool count_is_total;             /* SAP has counted rows that were not in the reply */
    bool skip_works, skip_fails;

    odp_page *page; /* NULL between replies */
    odp_reply reply;
    odp_buf link;
    odp_buf name; /* of the row that was identified last; memcmp orders keys as SQLite does */
    odp_buf clear_name;
    odp_buf orders[2];
} odp_windows;

odp_status odp_windows_open(odp_windows *windows, odp_error *err);
void odp_windows_close(odp_windows *windows);

/* Drops the reply in hand, if any. If SAP refuses the read's first request, finds out which options it takes. */
odp_status odp_windows_ask(odp_windows *windows, odp_window window, odp_error *err);
/* As odp_page_next. The reply is dropped at its end, and on failure. */
odp_status odp_windows_next(odp_windows *windows, odp_batch **batch, odp_error *err);
void odp_windows_drop(odp_windows *windows);
odp_status odp_windows_identify(odp_windows *windows, odp_row row, odp_row_id *id, odp_error *err);

/* The name of the row that was identified last, as it is before masking: that shows SAP's order. For memory alone. */
const odp_buf *odp_windows_rank(odp_windows *windows, odp_row row);

/* Whether the failure of odp_windows_ask may be SAP's answer to an option. */
bool odp_windows_is_refusal(const odp_error *err);
/* Sets `skip_works` or `skip_fails`, unless one is set. */
odp_status odp_windows_try_skip(odp_windows *windows, odp_error *err);
/* The name of the row that comes first in descending order, which a reply that was capped lacks. Leaves *name alone if
 * SAP takes no $orderby or sends no row. */
odp_status odp_windows_find_last(odp_windows *windows, int64_t top, uint64_t *name, odp_error *err);
