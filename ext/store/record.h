/* record.h - moves a struct to and from a row of one of the mirror's own tables, by column name. */
#pragma once

#include "core/db.h"

typedef struct odp_member {
    const char *name; /* NULL ends the list */
    size_t offset;
    enum { ODP_MEMBER_INT, ODP_MEMBER_TEXT, ODP_MEMBER_TEXT_OR_NULL } kind; /* int64_t or const char * */
} odp_member;

#define ODP_MEMBER(type, member, kind)                     \
    {                                                      \
#member, offsetof(type, member), ODP_MEMBER_##kind \
    }

/* Checks the row of a SELECT * and fills the members from it, with their texts in the arena. A column that an older
 * format lacks reads as NULL or 0. */
odp_status odp_record_read(sqlite3_stmt *row, const odp_member *members, void *record, odp_arena *arena,
                           odp_error *err);
/* Runs each statement of `sql` with :name bound to the member of that name. See checksum.h on writing. */
odp_status odp_record_run(sqlite3 *db, const char *sql, const odp_member *members, const void *record, odp_error *err);
