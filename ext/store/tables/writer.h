/* writer.h - changes a table's rows, in rising key order, within the caller's transaction. Keeps odp_raw and the
 * table's row count in step; saving the table is up to the caller. */
#pragma once

#include "store/tables/raw.h"
#include "store/tables/storage.h"

typedef struct odp_writer {
    odp_table *table;
    const odp_storage *storage;
    odp_editor *editor;
    odp_raw raw;
} odp_writer;

/* odp_writer_close is due even if this fails. */
odp_status odp_writer_open(odp_writer *writer, odp_table *table, odp_error *err);
/* The stored row with this row's key, valid until a call with another key. Its batch is NULL if there is none. */
odp_status odp_writer_find(odp_writer *writer, odp_row key, odp_row *found, odp_error *err);
/* An insert has no `before`, a delete no `after`. */
odp_status odp_writer_change(odp_writer *writer, odp_row before, odp_row after, odp_error *err);
/* Fills a table that was empty. Not to be mixed with the two calls above. */
odp_status odp_writer_append(odp_writer *writer, const odp_batch *batch, odp_error *err);
/* Writes what is left if `rc` is ODP_OK, and returns what came of it. */
odp_status odp_writer_close(odp_writer *writer, odp_status rc, odp_error *err);

/* All of that, for a stream in key order and a table that is empty. */
odp_status odp_writer_fill(odp_table *table, odp_stream *rows, odp_error *err);
