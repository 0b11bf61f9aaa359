/* fetch.h - receives and decodes one page on a thread of its own, while the caller sorts and stores its rows. */
#pragma once

#include "odata/read/page.h"

typedef struct sync_fetch sync_fetch;

/* Asks for the page, as odp_page_open does. Until sync_fetch_next has failed or come to the end, the client is the
 * fetch's alone, and `read` must stay as it is. */
odp_status sync_fetch_start(odp_client *client, const odp_read *read, const char *next, sync_fetch **fetch,
                            odp_error *err);
/* As odp_page_next. */
odp_status sync_fetch_next(sync_fetch *fetch, odp_batch **batch, odp_error *err);
/* Once the page has closed cleanly. */
const odp_page_end *sync_fetch_ending(const sync_fetch *fetch);
/* When the reply began, by SAP's clock, or 0 if none did. Call it after sync_fetch_next. */
int64_t sync_fetch_answered_at(const sync_fetch *fetch);
/* Breaks off a page that is still arriving. Accepts NULL. */
void sync_fetch_close(sync_fetch *fetch);
