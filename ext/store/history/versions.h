/* versions.h - the versions that rows had between two states of a table, in key order and oldest first within a key.
 *
 * ODP_OP_DELETE and ODP_OP_BEFORE mark a row as it was, ODP_OP_INSERT and ODP_OP_UPDATE as it became. So a key's first
 * version tells its earlier state, and its last one the later. Two deletes follow each other only where the key has
 * changed, and several earlier rows share a value of the new one. */
#pragma once

#include "store/history/common_fields.h"
#include "store/history/history.h"

enum { ODP_BEFORE_LOAD = -1 };

/* The states are those after the steps with these ids; the earlier may be ODP_BEFORE_LOAD. Only the changed rows are
 * read, unless the key or one of the common fields was replaced in between. Borrows all that it is given. */
odp_status odp_versions_open(const odp_table *table, int64_t earlier, int64_t later, const odp_common_fields *common,
                             const odp_cancel *cancel, odp_stream **stream, odp_error *err);
