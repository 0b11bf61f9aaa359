/* sorter.h - puts any number of rows into key order in bounded memory, through sorted runs in odp_stage.
 * Rows with equal keys stay in the order that they were added. Runs that are committed outlast the sorter. */
#pragma once

#include "core/batch.h"
#include "core/db.h"
#include "core/schema.h"

typedef struct odp_sorter odp_sorter;

/* The owners of runs in a mirror. A load keeps its rows under the table's id, and SAP's keys under the negated id. Any
 * other sort uses this one, and leaves no runs behind at the end of its transaction. */
enum { ODP_NO_LOAD = 0 };

/* Takes up the runs that `owner` has in the database. With a NULL `db` it makes a scratch database when it needs one.
 * Borrows the schema. */
odp_status odp_sorter_open(sqlite3 *db, int64_t owner, const odp_schema *schema, odp_sorter **sorter, odp_error *err);
void odp_sorter_close(odp_sorter *sorter); /* accepts NULL */

/* Takes over the batch, also when it fails, and writes nothing. Rows marked ODP_OP_SKIP are left out. */
odp_status odp_sorter_add(odp_sorter *sorter, odp_batch *batch, odp_error *err);
bool odp_sorter_is_full(const odp_sorter *sorter);
/* Makes the sorted stream fail at its end unless it had so many rows: runs that have lain in a file are input. */
void odp_sorter_expect(odp_sorter *sorter, int64_t rows);
/* Bytes that this sorter has written. */
int64_t odp_sorter_spilled_bytes(const odp_sorter *sorter);

/* The rest write, so in a mirror they need a transaction. */

/* Writes the rows in memory as a run. Sets *mark, unless NULL, to a place to rewind to. */
odp_status odp_sorter_spill(odp_sorter *sorter, int64_t *mark, odp_error *err);
/* Forgets all rows added after the mark. Mark 0 is the start. */
odp_status odp_sorter_rewind(odp_sorter *sorter, int64_t mark, odp_error *err);
/* Gives the spilled runs to another owner, who has none. The sorter is spent. */
odp_status odp_sorter_hand_over(odp_sorter *sorter, int64_t owner, odp_error *err);
/* These add the batch, a copy of it, or all that is left of a stream, and spill when full. */
odp_status odp_sorter_take(odp_sorter *sorter, odp_batch *batch, odp_error *err);
odp_status odp_sorter_copy(odp_sorter *sorter, const odp_batch *batch, odp_error *err);
odp_status odp_sorter_copy_all(odp_sorter *sorter, odp_stream *rows, odp_error *err);

/* Streams all rows, deleting the runs as it goes. The sorter owns the stream. *has_ops, unless NULL, tells whether any
 * row is not ODP_OP_PUT. */
odp_status odp_sorter_finish(odp_sorter *sorter, odp_stream **stream, bool *has_ops, odp_error *err);
/* For rows that will become blocks as they are: replaces that stream with a faster one, where there are runs to merge.
 */
odp_status odp_sorter_encode_in_thread(odp_sorter *sorter, odp_stream **stream, odp_error *err);
