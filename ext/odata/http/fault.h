/* fault.h - turns a reply that is no success into a status, a cause and SAP's own words. */
#pragma once

#include <stddef.h>

#include "core/error.h"

/* The body may be an OData error in JSON (also its inner object alone) or XML, a page of HTML, or nothing.
 * An `http_status` of 200 stands for an error in the middle of a reply. Never returns ODP_OK. */
odp_status odp_fault_explain(int http_status, const char *body, size_t size, odp_error *err);
/* Whether the body is an OData error, and so from Gateway itself. */
bool odp_fault_is_odata(const char *body, size_t size);
