/* identity.h - names the rows of a scan so that another scan names them alike, in whatever order SAP sends them.
 * A source may have no key, or one that is not unique, so a name is the values that were read and a count of its twins.
 */
#pragma once

#include "core/batch.h"

/* Starts zeroed, and costs nothing until a row is named, which few queries need. */
typedef struct odp_row_namer {
    sqlite3 *seen;
    sqlite3_stmt *count, *forget;
    odp_buf name;
} odp_row_namer;

/* Leaves the name in `name`. Call it at most once for each row. */
odp_status odp_row_namer_name(odp_row_namer *namer, odp_row row, odp_error *err);
/* Takes back one name of a row like this, if there is one. Call it only after some row has been named. */
odp_status odp_row_namer_forget(odp_row_namer *namer, odp_row row, bool *was_named, odp_error *err);
/* Leaves it zeroed. */
void odp_row_namer_free(odp_row_namer *namer);
