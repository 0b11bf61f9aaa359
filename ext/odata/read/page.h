/* page.h - one page of rows, read as it arrives. Never repeats a request: that is the caller's decision. */
#pragma once

#include "core/batch.h"
#include "core/mask.h"
#include "odata/metadata/source.h"

enum { ODP_DEFAULT_PAGE_SIZE = 50000 }; /* for a page_size of 0 */

typedef enum odp_read_kind {
    ODP_READ_SNAPSHOT, /* leaves subscriptions alone */
    ODP_READ_INIT,     /* replaces this user's subscription */
    ODP_READ_DELTA,
} odp_read_kind;

/* What all pages of one extraction share. */
typedef struct odp_read {
    odp_read_kind kind;
    const char *least_filter;   /* the part of `filter` that the service requires, or NULL */
    const odp_binding *binding; /* the source's, or NULL */
    const char *root;
    const char *set;
    const odp_schema *schema; /* the columns of the batches; other properties are passed over */
    const char *token;        /* where a delta starts */
    const char *select;       /* $select and $filter, not yet URL-encoded, or NULL */
    const char *filter;
    int64_t page_size;
    int64_t top;              /* or 0 */
    const odp_source *source; /* lets a pager tell an ordinary set from an ODP source */

    const odp_masker *masker; /* for the schema's masked fields, or NULL if it has none */
    bool is_private;          /* SAP has values that no trace or message may show */

    /* For the first request of an ordinary set. */
    int64_t skip;
    const char *order; /* $orderby, or NULL */
    bool wants_count;
} odp_read;

static inline bool odp_read_is_ordinary(const odp_read *read)
{
    return read->source && !read->source->is_odp;
}

static inline bool odp_read_can_spare_filter(const odp_read *read)
{
    return read->filter && (!read->least_filter || strcmp(read->filter, read->least_filter) != 0);
}

/* Known once the page has closed cleanly. The texts live as long as the page. */
typedef struct odp_page_end {
    const char *next;  /* to pass to odp_page_open, also in another process; NULL on the last page. Holds no host. */
    const char *token; /* from the delta link, or NULL */
    bool tracked;      /* preference-applied confirmed change tracking */
    int64_t count;     /* SAP's count of all rows, or -1 */
} odp_page_end;

typedef struct odp_page odp_page;

/* Asks for the first page (`next` is NULL) or a later one. Borrows the client and the schema. The client may make
 * other requests while the page is open. */
odp_status odp_page_open(odp_client *client, const odp_read *read, const char *next, odp_page **page, odp_error *err);
/* Hands over a sealed batch of at least one row, which the caller frees; NULL once the page has closed cleanly.
 * A value that does not parse is ODP_BAD, and a missing one ODP_ABSENT: see odp_page_check_cell. */
odp_status odp_page_next(odp_page *page, odp_batch **batch, odp_error *err);
const odp_page_end *odp_page_ending(const odp_page *page);
void odp_page_close(odp_page *page); /* accepts NULL, and a page that is not read to its end */

/* Fails for an ODP_BAD or ODP_ABSENT cell, naming the row's key, the field and the value. */
odp_status odp_page_check_cell(const odp_schema *schema, odp_row row, int column, odp_error *err);

/* Notices next links that go round in a circle, in constant memory. Starts zeroed. */
typedef struct odp_cycle_detector {
    uint64_t last;
    uint64_t anchor;
    int64_t steps;
} odp_cycle_detector;
odp_status odp_cycle_detector_visit(odp_cycle_detector *cycles, const char *next, odp_error *err);
