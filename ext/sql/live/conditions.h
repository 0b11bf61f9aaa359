/* conditions.h - turns the terms of a scan into a $filter that lets through at least the rows that they do. */
#pragma once

#include "odata/metadata/source.h"
#include "store/scan/terms.h"

#define ODP_ALL_TERMS UINT32_MAX

/* Whether SAP could be told of this term, given a value that is safe to send. */
bool odp_live_may_send(const odp_term *term, const odp_field *field);

/* Replaces the filter. The terms are bound, and `chosen` has a bit for each that may be sent. */
odp_status odp_live_write_filter(const odp_terms *terms, uint32_t chosen, const odp_schema *schema, odp_buf *filter,
                                 odp_error *err);
/* The same for only what the service requires. Fails with ODP_USAGE if those terms do not give all of it. */
odp_status odp_live_write_required(const odp_terms *terms, uint32_t chosen, const odp_schema *schema,
                                   const odp_source *source, odp_buf *filter, odp_error *err);
