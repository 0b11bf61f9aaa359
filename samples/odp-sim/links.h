/* links.h - writes next links and delta links, and reads their tokens back. */
#ifndef SIM_LINKS_H
#define SIM_LINKS_H

#include "page.h"

/* The link that belongs on a page, or NULL. *member is `__next` or `__delta`. */
const char *links_for_page(request *call, const source *from, const extraction *of, page_span span,
                           const char **member);
/* The address of this same request with another $skiptoken. */
const char *links_with_skip_token(request *call, const char *token);
/* The same with another $skip, and another $top unless that is negative. */
const char *links_with_skip(request *call, long long skip, long long top);
/* Returns the extraction's name and sets the span's start, or returns NULL for a malformed token. */
const char *links_read_skip_token(request *call, page_span *span);
const char *links_read_delta_token(request *call);

#endif
