/* in_lists.h - what SQLite does not tell a virtual table about IN, read from the text of the running statements.
 *
 * A list's collation is reported as its column's, whatever its subquery says. And each part of `(A, B) IN (SELECT ...)`
 * arrives just as a join's `A = x` does, after which SQLite compares it again without the subquery's affinity and
 * collation, and drops rows that we rightly delivered. The findings err on the side of yes. */
#pragma once

#include "core/db.h"

enum {
    ODP_LIST_FOLDED = 1,   /* a list may be compared by NOCASE or RTRIM */
    ODP_LIST_CUSTOM = 2,   /* or by a collation of the host's */
    ODP_ROW_LIST = 4,      /* an equality may be part of a row value before IN */
    ODP_ROW_COLLATED = 8,  /* whose subquery may name a collation */
    ODP_ROW_OUTER = 16,    /* beside RIGHT or FULL JOIN, where SQLite mixes up the subquery's columns */
    ODP_LIST_FINDINGS = 31 /* all of them */
};

/* Reads the connection's running statements, and the views, tables and triggers that they may use. */
odp_status odp_in_lists_read(sqlite3 *db, unsigned *findings, odp_error *err);
/* Fails if SQLite may give a wrong result for an equality with this value, should it be part of a row value. */
odp_status odp_in_lists_check(unsigned findings, bool is_text_column, sqlite3_value *value, odp_error *err);
