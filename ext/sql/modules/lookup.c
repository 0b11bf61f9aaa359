/* lookup.c - finds a mirrored table among a connection's databases. */
#include "sql/modules/modules.h"
#include "store/format.h"

odp_status odp_find_mirrored(sqlite3 *db, const char *name, odp_table **table, odp_error *err)
{
    const char *database;
    odp_error_set(err, ODP_ERROR, "no mirror is open on this connection");
    for (int i = 0; (database = sqlite3_db_name(db, i)); i++) {
        odp_error no_mirror;
        int size = (int)strlen(database);
        int64_t format;
        odp_status rc = odp_format_read(db, database, &format, &no_mirror);
        if (rc == ODP_ERROR) continue;
        if (rc != ODP_OK) return (*err = no_mirror).status;
        bool is_qualified = sqlite3_strnicmp(name, database, size) == 0 && name[size] == '.';
        rc = odp_table_load(db, database, is_qualified ? name + size + 1 : name, table, err);
        if (rc != ODP_USAGE) return rc;
    }
    return ODP_ERROR;
}

odp_status odp_hold_mirror(sqlite3 *db, const char *database, sqlite3_stmt **hold, odp_error *err)
{
    bool has_row;
    ODP_TRY(odp_db_prepare(db, hold, err, "SELECT id FROM \"%w\".odp_mirror", database));
    odp_status rc = odp_db_step(*hold, &has_row, err);
    if (rc == ODP_OK) return ODP_OK;
    sqlite3_finalize(*hold);
    *hold = NULL;
    return rc;
}
