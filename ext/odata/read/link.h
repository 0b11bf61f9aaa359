/* link.h - takes SAP's next and delta links apart. They are never followed as given: they can name an inner host,
 * the wrong scheme, or have a second question mark. */
#pragma once

#include "core/buf.h"

/* Starts zeroed. */
typedef struct odp_link {
    /* Encoded, and relative to the service's root. Without $format, sap-client and sap-language. */
    odp_buf relative;
    odp_buf delta_token; /* plain text, or empty */
    bool has_skiptoken;
    bool has_skip;
} odp_link;

/* Whatever the text says, `relative` leads to the rows of `set` or to a ChangesAfter. It parses to itself. */
odp_status odp_link_parse(const char *text, const char *set, odp_link *link, odp_error *err);
void odp_link_free(odp_link *link);

/* Appends the option !deltatoken='T'. */
void odp_link_add_delta_token(const char *token, odp_buf *url);
