#include "store/format.h"

#include "sql.h"
#include "store/checksum.h"
#include "store/tables/raw.h"
#include "store/tables/shadows.h"

static odp_status not_a_mirror(odp_error *err)
{
    return odp_fail_remedy(err, ODP_ERROR, ODP_REMEDY_NAME_A_MIRROR, "this file is not a mirror");
}

static odp_status read_header(sqlite3 *db, const char *database, int64_t *application, int64_t *format, odp_error *err)
{
    odp_status rc = odp_db_int(db, application, err, "PRAGMA \"%w\".application_id", database);
    if (rc != ODP_OK) return sqlite3_errcode(db) == SQLITE_NOTADB ? not_a_mirror(err) : rc;
    return odp_db_int(db, format, err, "PRAGMA \"%w\".user_version", database);
}

/* A dump leaves out both numbers of the header, so the tables have to tell. */
static odp_status recognise(sqlite3 *db, const char *database, int64_t *format, odp_error *err)
{
    ODP_TRY(odp_db_int(db, format, err,
                       "SELECT max(name = 'pruned_before') + max(name = 'checksum') "
                       "FROM pragma_table_info('odp_mirror', %Q)",
                       database));
    return *format ? ODP_OK : not_a_mirror(err);
}

odp_status odp_format_read(sqlite3 *db, const char *database, int64_t *format, odp_error *err)
{
    int64_t application;
    ODP_TRY(read_header(db, database, &application, format, err));
    if (*format == 0 && (application == 0 || application == ODP_APPLICATION_ID))
        return recognise(db, database, format, err);
    if (application != ODP_APPLICATION_ID || *format < 1) return not_a_mirror(err);
    if (*format <= ODP_FORMAT) return ODP_OK;
    return odp_fail_hint(err, ODP_ERROR, "install a newer odp-mirror",
                         "this mirror has format %d, which is newer than format %d of odp-mirror " ODP_VERSION,
                         (int)*format, ODP_FORMAT);
}

odp_status odp_format_is_current(sqlite3 *db, bool *is_current, odp_error *err)
{
    int64_t application;
    int64_t format;
    ODP_TRY(read_header(db, "main", &application, &format, err));
    *is_current = application == ODP_APPLICATION_ID && format == ODP_FORMAT;
    return ODP_OK;
}

static odp_status migrate_table_to_2(sqlite3 *db, const char *name, odp_error *err)
{
    int64_t checksum;
    ODP_TRY(odp_shadows_migrate_to_2(db, name, err));
    ODP_TRY(odp_raw_checksum(db, "main", name, &checksum, err));
    return odp_db_exec(db, err, "UPDATE odp_tables SET raw_checksum = %lld WHERE name = %Q", (long long)checksum, name);
}

static odp_status migrate_to_2(sqlite3 *db, odp_error *err)
{
    odp_names names = {0};
    odp_status rc = odp_table_names(db, "main", &names, err);
    if (rc == ODP_OK) rc = odp_db_exec(db, err, "%s", odp_sql_migrate_to_2);
    for (int i = 0; rc == ODP_OK && i < names.count; i++) rc = migrate_table_to_2(db, names.items[i], err);
    odp_names_free(&names);
    return rc == ODP_OK ? odp_checksum_all_rows(db, err) : rc;
}

odp_status odp_format_migrate(sqlite3 *db, odp_error *err)
{
    int64_t format;
    ODP_TRY(odp_format_read(db, "main", &format, err));
    if (format < 2) ODP_TRY(migrate_to_2(db, err));
    return odp_db_exec(db, err, "PRAGMA application_id = %d; PRAGMA user_version = %d", ODP_APPLICATION_ID, ODP_FORMAT);
}

odp_status odp_format_create(sqlite3 *db, odp_error *err)
{
    ODP_TRY(odp_db_exec(db, err, "%s", odp_sql_schema));
    return odp_format_migrate(db, err);
}
