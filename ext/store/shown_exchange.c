#include "store/shown_exchange.h"

#include "store/currencies.h"
#include "store/format.h"
#include "store/rate_tables.h"

enum { TEMP_DATABASE = 1 };

/* The moments are kept in a temporary table, where all code that has the connection finds them. */
odp_status odp_moment_set(sqlite3 *db, odp_moment moment, int64_t sync, odp_error *err)
{
    return odp_db_exec(db, err,
                       "CREATE TEMP TABLE IF NOT EXISTS odp_moments (moment INTEGER PRIMARY KEY, sync INTEGER);"
                       "REPLACE INTO temp.odp_moments VALUES (%d, %lld)",
                       moment, (long long)sync);
}

odp_status odp_moment_sync(sqlite3 *db, odp_moment moment, int64_t *sync, odp_error *err)
{
    int64_t found = 0;
    ODP_TRY(odp_db_int(db, &found, err, "SELECT 1 FROM temp.sqlite_schema WHERE name = 'odp_moments'"));
    if (found) ODP_TRY(odp_db_int(db, &found, err, "SELECT sync + 1 FROM temp.odp_moments WHERE moment = %d", moment));
    *sync = found ? found - 1 : ODP_CURRENCIES_NOW;
    return ODP_OK;
}

/* A statement that stands on a row keeps one state of the mirror in view. *hold is NULL for another database. */
static odp_status hold_if_mirror(sqlite3 *db, int index, sqlite3_stmt **hold, odp_error *err)
{
    const char *database = sqlite3_db_name(db, index);
    int64_t format;
    bool has_row;
    *hold = NULL;
    if (index == TEMP_DATABASE) return ODP_OK;
    odp_status rc = odp_format_read(db, database, &format, err);
    if (rc != ODP_OK) return rc == ODP_ERROR && err->remedy == ODP_REMEDY_NAME_A_MIRROR ? ODP_OK : rc;
    ODP_TRY(odp_db_prepare(db, hold, err,
                           "SELECT id || ' ' || (SELECT count(*) || ' ' || total(last_sync) FROM \"%w\".odp_tables) "
                           "FROM \"%w\".odp_mirror",
                           database, database));
    return odp_db_step(*hold, &has_row, err);
}

odp_status odp_shown_exchange_read(sqlite3 *db, odp_moment moment, bool with_rates, odp_exchange *exchange,
                                   odp_error *err)
{
    int64_t main_sync;
    bool has_currencies = false;
    bool has_rates = false;
    ODP_TRY(odp_moment_sync(db, moment, &main_sync, err));
    odp_status rc = odp_currencies_standard(&exchange->currencies, err);
    for (int i = 0; rc == ODP_OK && !(with_rates ? has_rates : has_currencies) && sqlite3_db_name(db, i); i++) {
        const char *database = sqlite3_db_name(db, i);
        int64_t sync = i == 0 ? main_sync : ODP_CURRENCIES_NOW;
        sqlite3_stmt *hold;
        rc = hold_if_mirror(db, i, &hold, err);
        if (rc == ODP_OK && hold && with_rates)
            rc = odp_rate_tables_read(db, database, sync, &exchange->rates, &has_rates, err);
        if (rc == ODP_OK && hold && !has_currencies)
            rc = odp_currencies_read(db, database, sync, NULL, &exchange->currencies, err);
        has_currencies |= hold != NULL;
        sqlite3_finalize(hold);
    }
    return rc;
}

odp_status odp_shown_exchange_hides(sqlite3 *db, const char *database, bool *hides, odp_error *err)
{
    bool has_earlier = false;
    *hides = false;
    for (int i = 0; sqlite3_db_name(db, i); i++) {
        sqlite3_stmt *hold;
        odp_rates rates = {0};
        bool has_rates = false;
        odp_status rc = hold_if_mirror(db, i, &hold, err);
        if (rc == ODP_OK && hold)
            rc = odp_rate_tables_read(db, sqlite3_db_name(db, i), ODP_CURRENCIES_NOW, &rates, &has_rates, err);
        odp_rates_free(&rates);
        sqlite3_finalize(hold);
        ODP_TRY(rc);
        *hides |= has_earlier && has_rates && sqlite3_stricmp(sqlite3_db_name(db, i), database) == 0;
        has_earlier |= has_rates;
    }
    return ODP_OK;
}

/* SQLite's number changes with each commit to a file, but starts anew when one is attached. */
odp_status odp_shown_exchange_version(sqlite3 *db, odp_moment moment, odp_buf *version, odp_error *err)
{
    int64_t sync;
    odp_status rc = odp_moment_sync(db, moment, &sync, err);
    if (rc == ODP_OK) odp_buf_sql(version, "%lld", (long long)sync);
    for (int i = 0; rc == ODP_OK && sqlite3_db_name(db, i); i++) {
        const char *database = sqlite3_db_name(db, i);
        sqlite3_stmt *hold;
        unsigned commits = 0;
        if ((rc = hold_if_mirror(db, i, &hold, err)) == ODP_OK && hold) {
            sqlite3_file_control(db, database, SQLITE_FCNTL_DATA_VERSION, &commits);
            odp_buf_sql(version, " %Q %Q %u", sqlite3_db_filename(db, database), sqlite3_column_text(hold, 0), commits);
        }
        sqlite3_finalize(hold);
    }
    return rc == ODP_OK ? odp_buf_check(version, err) : rc;
}
