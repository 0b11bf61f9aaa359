#include "store/tables/naming.h"

#include "store/tables/dependents.h"
#include "store/tables/storage.h"

enum { LONGEST_NAME_BYTES = 128 };

odp_status odp_table_check_name(const char *name, odp_error *err)
{
    bool is_readable = *name && strlen(name) <= LONGEST_NAME_BYTES;
    for (const char *at = name; *at; at++) is_readable &= (unsigned char)*at >= ' ' && *at != 0x7F;
    if (!is_readable)
        return odp_fail_remedy(err, ODP_USAGE, ODP_REMEDY_OTHER_NAME,
                               "a table's name has 1 to %d bytes and no control characters", LONGEST_NAME_BYTES);
    if (sqlite3_strnicmp(name, "odp_", 4) == 0 || sqlite3_strnicmp(name, "sqlite_", 7) == 0 ||
        sqlite3_stricmp(name, "odp") == 0)
        return odp_fail_remedy(err, ODP_USAGE, ODP_REMEDY_OTHER_NAME,
                               "names like %s are reserved for the mirror's own tables", name);
    return ODP_OK;
}

odp_status odp_table_check_name_free(sqlite3 *db, const char *name, odp_error *err)
{
    odp_names found = {0};
    /* A compressed table keeps its rows in NAME_blocks and NAME_ranges, and any table may become one. */
    odp_status rc =
        odp_names_select(db, &found, err,
                         "WITH suffixes(suffix) AS (VALUES (''), ('_blocks'), ('_ranges')) "
                         "SELECT name FROM odp_tables, suffixes WHERE name = %Q || suffix OR name || suffix = %Q "
                         "UNION ALL SELECT name FROM sqlite_schema, suffixes WHERE name = %Q || suffix COLLATE NOCASE",
                         name, name, name);
    if (rc == ODP_OK && found.count)
        rc = odp_fail_remedy(err, ODP_USAGE, ODP_REMEDY_OTHER_NAME_OR_SET, "the mirror already has %s", found.items[0]);
    odp_names_free(&found);
    return rc;
}

static odp_status rename_table(odp_table *table, const char *name, odp_error *err)
{
    const char *old = table->name;
    ODP_TRY(odp_table_check_name(name, err));
    ODP_TRY(odp_table_check_name_free(table->db, name, err));
    if (table->first_sync) {
        ODP_TRY(odp_table_require_rows(table, err));
        /* A compressed table connects under the name that odp_tables has, and then accepts the one that it has next. */
        ODP_TRY(odp_db_exec(table->db, err, "SELECT 1 FROM \"%w\" LIMIT 0", old));
    }
    table->name = name;
    ODP_TRY(odp_table_save(table, err));
    ODP_TRY(odp_db_exec(table->db, err,
                        "UPDATE odp_fields SET table_name = %Q WHERE table_name = %Q; UPDATE odp_raw SET table_name = "
                        "%Q WHERE table_name = %Q",
                        name, old, name, old));
    if (!table->first_sync) return ODP_OK;
    ODP_TRY(odp_db_exec(table->db, err, "ALTER TABLE \"%w\" RENAME TO \"%w\"", old, name));
    return odp_table_is_plain(table) ? odp_plain_rename_parts(table, old, err) : ODP_OK;
}

/* SQLite puts the new name into views, but not into a stored odp_query. */
odp_status odp_table_rename(odp_table *table, const char *name, odp_error *err)
{
    odp_dependents dependents = {0};
    odp_status rc = odp_dependents_save_readers(table, &dependents, err);
    if (rc == ODP_OK) rc = rename_table(table, name, err);
    if (rc == ODP_OK) rc = odp_dependents_restore(table, &dependents, err);
    odp_dependents_free(&dependents);
    return rc;
}
