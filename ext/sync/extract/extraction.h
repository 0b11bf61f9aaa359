/* extraction.h - one snapshot, init or delta, page by page into a sorter. */
#pragma once

#include "store/mirror.h"
#include "store/sort/sorter.h"
#include "sync/apply/classify.h"
#include "sync/extract/fetch.h"
#include "sync/extract/loaded_keys.h"
#include "sync/watcher.h"

typedef struct odp_extraction {
    odp_client *client;
    odp_mirror *mirror; /* where the rows are staged; NULL for a scratch database */
    const odp_watcher *watcher;
    odp_plan *plan; /* whose amounts' terms and scales follow what is read */
    odp_read read;
    odp_classifier classifier;
    odp_sorter *sorter;
    odp_loaded_keys keys; /* a load opens them */
    odp_pager pager;
    odp_fetch *fetch; /* the page that has been asked for, if any */

    /* As of the last page that closed cleanly. */
    odp_buf next;  /* empty before the first page and after the last */
    odp_buf token; /* from the delta link, or empty */
    bool tracked;  /* the first reply confirmed change tracking */
    bool is_complete;
    int64_t received;
    int64_t plain_row_bytes; /* roughly */

    int64_t answered_at;                  /* when the first reply began, by SAP's clock; or 0 */
    bool goes_in_circles, has_bad_record; /* why a page has failed */

    int64_t mark; /* in the sorter, as of the last odp_extraction_keep */
} odp_extraction;

/* Set client, mirror, watcher and the rest zeroed; `owner` names the staged rows. Close it even on failure.
 * Afterwards `read` and `classifier` may be adjusted, and `next` and `mark` set to resume. */
odp_status odp_extraction_open(odp_extraction *extraction, odp_plan *plan, odp_read_kind kind, int64_t owner,
                               odp_error *err);
void odp_extraction_close(odp_extraction *extraction);

/* Drops all that was read, to start over. */
odp_status odp_extraction_reset(odp_extraction *extraction, odp_error *err);
/* Drops what was staged after the mark. */
odp_status odp_extraction_rewind(odp_extraction *extraction, odp_error *err);

/* Reads one page. The first is never asked for twice, since that may start another extraction; a later one is retried.
 * ODP_CAUSE_PAGE_GONE means that only starting over can help. */
odp_status odp_extraction_page(odp_extraction *extraction, odp_error *err);
/* Asks for the next page now, if there is one, so that SAP works while we stage. Until that page has been read, the
 * client must not be used. */
odp_status odp_extraction_ask(odp_extraction *extraction, odp_error *err);
/* Stages the pages read so far and moves the mark, within the caller's transaction. */
odp_status odp_extraction_keep(odp_extraction *extraction, odp_error *err);

/* As bits: the ops of the records whose amounts get into the table. */
unsigned odp_extraction_kept_ops(const odp_extraction *extraction);
/* Whether records that were staged under this rule need odp_restate_staged, now that the plan's terms are settled. */
bool odp_extraction_is_behind(const odp_extraction *extraction, const odp_amount_rule *staged);

/* Reads from the start to the end, once. */
odp_status odp_extraction_read_all(odp_extraction *extraction, odp_error *err);
/* The same for a snapshot, starting over where that may help. */
odp_status odp_extraction_read_snapshot(odp_extraction *extraction, odp_error *err);
/* After a failure: whether to start over, having waited or dropped a $filter that SAP rejects. */
odp_status odp_extraction_may_restart(odp_extraction *extraction, int failures, odp_error *err);
