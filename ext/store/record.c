#include "store/record.h"

#include <stdio.h>

#include "store/checksum.h"
#include "store/names.h"

odp_status odp_record_read(sqlite3_stmt *row, const odp_member *members, void *record, odp_arena *arena, odp_error *err)
{
    ODP_TRY(odp_checksum_check_row(row, err));
    for (const odp_member *member = members; member->name; member++) {
        void *place = (char *)record + member->offset;
        int column = odp_names_find_column(row, member->name);
        bool is_null = column < 0 || sqlite3_column_type(row, column) == SQLITE_NULL;
        if (member->kind == ODP_MEMBER_TEXT && is_null)
            return odp_fail_damaged(err, "the mirror's own tables are damaged: %s is missing", member->name);
        if (member->kind == ODP_MEMBER_INT)
            *(int64_t *)place = is_null ? 0 : sqlite3_column_int64(row, column);
        else
            *(const char **)place = is_null ? NULL : odp_db_column_copy(row, column, arena);
    }
    return arena->failed ? odp_fail_memory(err) : ODP_OK;
}

odp_status odp_record_run(sqlite3 *db, const char *sql, const odp_member *members, const void *record, odp_error *err)
{
    while (*sql) {
        sqlite3_stmt *statement;
        int code = sqlite3_prepare_v2(db, sql, -1, &statement, &sql);
        if (code != SQLITE_OK) return odp_db_fail(db, code, err);
        if (!statement) break;
        for (const odp_member *member = members; member->name; member++) {
            const void *place = (const char *)record + member->offset;
            char parameter[40];
            snprintf(parameter, sizeof parameter, ":%s", member->name);
            if (member->kind == ODP_MEMBER_INT)
                odp_db_bind_int(statement, parameter, *(const int64_t *)place);
            else
                odp_db_bind_text(statement, parameter, *(const char *const *)place);
        }
        ODP_TRY(odp_checksum_finish(statement, err));
    }
    return ODP_OK;
}
