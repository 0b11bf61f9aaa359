/* pager.h - all pages of one read: follows the links, repeats what has failed, and leaves out options that SAP rejects.
 * The rows of two attempts at a page are never spliced. An ordinary set is read as whole.h says; its "page" is what
 * lies between two places where that read may pause. */
#pragma once

#include "odata/read/whole.h"

typedef enum odp_option {
    ODP_OPTION_FILTER = 1,
    ODP_OPTION_SELECT = 2,
    ODP_OPTION_TOP = 4,
} odp_option;

typedef enum odp_pager_step {
    ODP_PAGER_ROWS,
    ODP_PAGER_PAGE_END,   /* the rows so far stand, and `next` has moved on */
    ODP_PAGER_PAGE_AGAIN, /* the rows since the last page's end are void */
} odp_pager_step;

/* Set the first members, and the rest zeroed. */
typedef struct odp_pager {
    odp_client *client;
    odp_read *read;     /* loses the options that are left out */
    unsigned optional;  /* the options that only save work, since the caller picks from whatever comes */
    bool can_take_back; /* the caller obeys ODP_PAGER_PAGE_AGAIN, and starts over by itself */

    /* As of the last page that closed cleanly. */
    odp_buf next;  /* holds no host, and may be kept for odp_pager_seek; empty before the first page and at the end */
    odp_buf token; /* from the delta link, or empty */
    bool tracked;  /* the first reply confirmed change tracking */
    bool is_complete;
    int64_t pages;

    int64_t answered_at; /* when the first reply began, by SAP's clock; or 0 */
    int64_t requests;
    unsigned rejected;    /* the options without which SAP has answered, or is being asked */
    bool goes_in_circles; /* why it has failed */

    odp_cycle_detector cycles;
    odp_page *page;
    odp_whole *whole;
    bool must_reread;
    odp_buf filter; /* the read's, once its lists are left out */
    int failures;
    bool page_gave_rows;
} odp_pager;

/* With ODP_PAGER_ROWS, *batch is as from odp_page_next; else NULL. Do not go on once `is_complete` is set.
 * With `can_take_back` the first request is never repeated, since that may start another extraction.
 * ODP_CAUSE_PAGE_GONE means that only starting over can help. */
odp_status odp_pager_next(odp_pager *pager, odp_pager_step *step, odp_batch **batch, odp_error *err);

/* After the `failures`-th failed read in a row: whether to start over, having waited or left out an option. If SAP
 * rejects the first request, it is made without the lists in $filter, then without $filter, $select and $top in turn.
 */
odp_status odp_pager_may_restart(odp_pager *pager, int failures, odp_error *err);

/* Goes to the start (NULL), or to what `next` once was, also in another process. */
odp_status odp_pager_seek(odp_pager *pager, const char *next, odp_error *err);
void odp_pager_close(odp_pager *pager);
