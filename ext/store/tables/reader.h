/* reader.h - a table's exact values as a stream, in key order. */
#pragma once

#include "core/batch.h"
#include "store/tables/table.h"

/* Borrows the table. Rows whose keys the stream has passed may be changed while it is open. */
odp_status odp_reader_open(const odp_table *table, odp_stream **stream, odp_error *err);
/* The same with the fields that the table had before some were added. Borrows `schema`. */
odp_status odp_reader_open_as(const odp_table *table, const odp_schema *schema, odp_stream **stream, odp_error *err);
