/* page.h - writes one page of an extraction as JSON, a piece at a time. */
#ifndef SIM_PAGE_H
#define SIM_PAGE_H

#include "extraction.h"

typedef struct {
    long long number; /* from 0 */
    long long first_row;
    long long row_count;
    long long rows_before; /* that are not in the extraction, and that a generated key counts */
    bool is_last;
} page_span;

enum { NO_COUNT = -1 };

/* What stands around the rows. */
typedef struct {
    const char *link;        /* or NULL */
    const char *link_member; /* __next or __delta */
    long long count;
} page_envelope;

/* Writes the start of the page to the request's body. The page lives in the request's pool. */
page *page_open(request *call, const source *from, const extraction *of, page_span span, page_envelope envelope);
/* Appends rows until the body holds `wanted_bytes`. False once the page is complete or the database has an error. */
bool page_continue(page *rows, size_t wanted_bytes);
void page_close(page *rows); /* accepts NULL */

#endif
