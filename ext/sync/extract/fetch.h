/* fetch.h - receives and decodes one page on a thread of its own, while the caller sorts and stores its rows. */
#pragma once

#include "odata/read/pager.h"

typedef struct sync_fetch sync_fetch;

/* Asks for the pager's next page. The pager and its client are the fetch's alone until it is closed. */
odp_status sync_fetch_start(odp_pager *pager, sync_fetch **fetch, odp_error *err);
/* As odp_pager_next, up to the first step that is not ODP_PAGER_ROWS. */
odp_status sync_fetch_next(sync_fetch *fetch, odp_pager_step *step, odp_batch **batch, odp_error *err);
/* Breaks off a page that is still arriving. Accepts NULL. */
void sync_fetch_close(sync_fetch *fetch);
