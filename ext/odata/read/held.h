/* held.h - rows that wait in a scratch database until their read is proven. */
#pragma once

#include "core/db.h"
#include "odata/read/window.h"

/* Set `db`, and the rest zeroed. */
typedef struct odp_held {
    sqlite3 *db;
    sqlite3_stmt *add, *list;
    odp_buf cells;
    odp_batch *last_batch; /* of the reply that was added last, or NULL */
    bool has_ended;
} odp_held;

/* Sums of hashes, which do not depend on the order of the rows. */
typedef struct odp_digest {
    int64_t rows;
    uint64_t names, contents;
} odp_digest;

/* Reads the reply in hand to its end, and adds its rows here and to *sum. */
odp_status odp_held_add_reply(odp_held *held, odp_windows *windows, odp_digest *sum, odp_error *err);
/* Forgets all but the first rows. */
odp_status odp_held_keep(odp_held *held, int64_t rows, odp_error *err);
odp_status odp_held_has(odp_held *held, uint64_t name, bool *has, odp_error *err);
/* Notes the names that are here now, and `also`. The second tells later whether each of them is here. */
odp_status odp_held_expect(odp_held *held, uint64_t also, odp_error *err);
odp_status odp_held_has_expected(odp_held *held, bool *has_all, odp_error *err);
odp_status odp_held_has_twins(odp_held *held, bool *has_twins, odp_error *err);
/* Forgets a row for each one in the table `seen`: the one of that name, or else one of that content. *fits is false if
 * a row may be here in another form: no name was found, or some content was not. */
odp_status odp_held_subtract_seen(odp_held *held, bool by_name, bool *fits, odp_error *err);
/* Hands over the rows in the order in which they were added, and NULL after the last. */
odp_status odp_held_next(odp_held *held, int column_count, odp_batch **batch, odp_error *err);
void odp_held_close(odp_held *held);
