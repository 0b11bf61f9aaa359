/* document.h - replies that are small enough to read whole. They are retried as the system's settings allow. */
#pragma once

#include <jansson.h>

#include "odata/http/request.h"

enum { ODP_MAX_DOCUMENT_BYTES = 64 << 20 };

/* Looks at a complete reply. If it fails with a cause that is worth another try, the request is repeated. */
typedef odp_status odp_document_reader(void *context, const odp_transfer *transfer, odp_buf *body, odp_error *err);

odp_status odp_document_get(odp_client *client, const odp_request *request, odp_document_reader *reader, void *context,
                            odp_error *err);
/* The caller releases *data, which is the reply's member "d". */
odp_status odp_document_get_json(odp_client *client, const odp_request *request, json_t **data, odp_error *err);

/* Calls `visit` for each entry of a set, over all its pages. `expand` names a navigation property, or is NULL. */
typedef odp_status odp_entry_visitor(void *context, const json_t *entry, odp_error *err);
odp_status odp_document_list(odp_client *client, const char *root, const char *set, const char *expand,
                             odp_entry_visitor *visit, void *context, odp_error *err);
