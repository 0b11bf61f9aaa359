/* padding.h - the commonest reason why a query finds nothing: SAP stores 4711 as '0000004711'. */
#pragma once

#include "core/buf.h"
#include "query/query.h"

/* Appends a sentence if the statement compares a zero-padded field with a value that lacks the zeros. */
odp_status export_padding_explain(sqlite3 *db, const char *sql, const odp_query_options *options, odp_buf *hint,
                                  odp_error *err);
