/* result.h - the result of a statement on a mirror, as a stream. */
#pragma once

#include "core/batch.h"
#include "query/query.h"

/* As `decimals`: for people to read, a computed amount has at least the decimals of the amounts that it is made of. */
enum { EXPORT_USUAL_DECIMALS = -2 };

/* Borrows the statement, and the query, which may run in its place. A column that is directly a field of a
 * mirrored table has that field's type, scale and label; a name given with AS replaces the label. Any other is a
 * date or a time where its SQL shows that, or a decimal where it picks among amounts of more than 15 digits. The rest
 * are ODP_TYPE_ANY, whose reals are padded to `decimals` unless that is -1. A name that an earlier column has gets _2,
 * _3 and so on. On failure *stream is NULL. */
odp_status export_result_open(sqlite3_stmt *statement, const odp_query *query, int decimals, odp_stream **stream,
                              odp_error *err);
/* How many of the numbers that it has yielded were too large for SQL to keep their cents. */
int64_t export_result_rounded(const odp_stream *stream);
