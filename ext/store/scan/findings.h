/* findings.h - what SQLite does not tell a virtual table about a comparison, and only the statement's text shows.
 *
 * A list's collation is reported as its column's, whatever its subquery says. Each part of `(A, B) IN (SELECT ...)`
 * arrives just as a join's `A = x` does, after which SQLite compares it again without the subquery's affinity and
 * collation, and drops rows that we rightly delivered. And a text may come from a column of numeric affinity, if that
 * is a compound's or another module's: '007' then equals '7'. The findings err on the side of yes. */
#pragma once

#include "core/db.h"

enum {
    ODP_LIST_FOLDED = 1,     /* a list may be compared by NOCASE or RTRIM */
    ODP_LIST_CUSTOM = 2,     /* or by a collation of the host's */
    ODP_ROW_LIST = 4,        /* an equality may be part of a row value before IN */
    ODP_ROW_COLLATED = 8,    /* whose subquery may name a collation */
    ODP_ROW_OUTER = 16,      /* beside RIGHT or FULL JOIN, where SQLite mixes up the subquery's columns */
    ODP_TEXT_AS_NUMBER = 32, /* a text column and a text may be compared as numbers */
    ODP_ALL_FINDINGS = 63
};

typedef odp_status odp_findings_reader(sqlite3 *db, unsigned *findings, odp_error *err);

/* Fails if SQLite may give a wrong result for an equality with this value, should it be part of a row value. */
odp_status odp_findings_check(unsigned findings, bool is_text_column, sqlite3_value *value, odp_error *err);
