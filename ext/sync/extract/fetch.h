/* fetch.h - receives and decodes one page on a thread of its own, while the caller sorts and stores its rows. */
#pragma once

#include "odata/read/pager.h"

typedef struct odp_fetch odp_fetch;

/* Asks for the pager's next page. The pager and its client are the fetch's alone until it is closed. */
odp_status odp_fetch_start(odp_pager *pager, odp_fetch **fetch, odp_error *err);
/* As odp_pager_next, up to the first step that is not ODP_PAGER_ROWS. */
odp_status odp_fetch_next(odp_fetch *fetch, odp_pager_step *step, odp_batch **batch, odp_error *err);
/* Breaks off a page that is still arriving. Accepts NULL. */
void odp_fetch_close(odp_fetch *fetch);
