#include "database.h"

enum { BUSY_TIMEOUT_MS = 60000 };

static const char simulator_tables[] =
    "CREATE TABLE IF NOT EXISTS sim_sources ("
    "  table_name TEXT PRIMARY KEY COLLATE NOCASE, service TEXT, set_name TEXT, description TEXT,"
    "  process TEXT CHECK (process IN"
    "    ('cdc', 'after_images', 'abr', 'additive', 'additive_counted', 'none', 'ordinary')),"
    "  key_form TEXT CHECK (key_form IN ('declared', 'all', 'none', 'generated')));"
    "CREATE TABLE IF NOT EXISTS sim_fields ("
    "  table_name TEXT COLLATE NOCASE, column_name TEXT COLLATE NOCASE, type TEXT, is_key INTEGER, nullable INTEGER,"
    "  label TEXT, unit TEXT, semantics TEXT, display_format TEXT, complex TEXT, filterable INTEGER,"
    "  role TEXT CHECK (role IN ('measure', 'dimension', 'record_mode', 'parameter')),"
    "  filter_restriction TEXT CHECK (filter_restriction IN ('single-value', 'multi-value', 'interval')),"
    "  PRIMARY KEY (table_name, column_name));"
    "CREATE TABLE IF NOT EXISTS sim_changes (id INTEGER PRIMARY KEY, script TEXT);"
    "CREATE TABLE IF NOT EXISTS sim_subscriptions ("
    "  user TEXT, service TEXT, table_name TEXT, selection TEXT, filter TEXT,"
    "  PRIMARY KEY (user, service, table_name));"
    "CREATE TABLE IF NOT EXISTS sim_tokens ("
    "  id INTEGER PRIMARY KEY, user TEXT, service TEXT, table_name TEXT, token TEXT, created_ms INTEGER,"
    "  is_init INTEGER, position INTEGER, ended_ms INTEGER);"
    "CREATE TABLE IF NOT EXISTS sim_extractions ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT, user TEXT, service TEXT, table_name TEXT, name TEXT, kind TEXT,"
    "  selection TEXT, row_order TEXT, row_count INTEGER, page_size INTEGER, from_token TEXT, to_token TEXT,"
    "  pages_served INTEGER DEFAULT 0, finished INTEGER DEFAULT 0);";

/* Apart, since a served file may have the tables without them. */
static const char columns_for_ordinary_sets[] = "ALTER TABLE sim_sources ADD requires_filter INTEGER;"
                                                "ALTER TABLE sim_fields ADD alpha INTEGER;"
                                                "ALTER TABLE sim_fields ADD required_in_filter INTEGER;"
                                                "ALTER TABLE sim_fields ADD from_option TEXT;";

static void check(database *db, int result)
{
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE || db->error) return;
    db->error = pool_copy(db->memory, sqlite3_errmsg(db->handle));
}

void database_open(database *db, pool *memory, const char *path, bool create)
{
    *db = (database){.memory = memory};
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (create ? SQLITE_OPEN_CREATE : 0);
    check(db, sqlite3_open_v2(path, &db->handle, flags, NULL));
    if (db->error) return;
    sqlite3_busy_timeout(db->handle, BUSY_TIMEOUT_MS);
    database_run(db, "PRAGMA synchronous = OFF");
}

void database_close(database *db)
{
    sqlite3_close(db->handle);
    db->handle = NULL;
}

void database_add_simulator_tables(database *db)
{
    database_run(db, "PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; %s", simulator_tables);
    if (!database_integer(db, "SELECT 1 FROM pragma_table_info('sim_fields') WHERE name = 'alpha'"))
        database_run(db, "%s", columns_for_ordinary_sets);
    if (!database_integer(db, "SELECT 1 FROM pragma_table_info('sim_fields') WHERE name = 'personal'"))
        database_run(db, "ALTER TABLE sim_fields ADD personal TEXT CHECK (personal IN ('personal', 'sensitive'))");
    database_run(db, "COMMIT");
}

void database_run(database *db, const char *format, ...)
{
    if (db->error) return;
    va_list arguments;
    va_start(arguments, format);
    check(db, sqlite3_exec(db->handle, pool_vformat(db->memory, format, arguments), NULL, NULL, NULL));
    va_end(arguments);
}

static sqlite3_stmt *prepare(database *db, const char *format, va_list arguments)
{
    sqlite3_stmt *statement = NULL;
    if (db->error) return NULL;
    check(db, sqlite3_prepare_v2(db->handle, pool_vformat(db->memory, format, arguments), -1, &statement, NULL));
    return statement;
}

sqlite3_stmt *database_query(database *db, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sqlite3_stmt *statement = prepare(db, format, arguments);
    va_end(arguments);
    return statement;
}

bool database_next(database *db, sqlite3_stmt *statement)
{
    if (db->error) return false;
    int result = sqlite3_step(statement);
    check(db, result);
    return result == SQLITE_ROW;
}

const char *database_column(database *db, sqlite3_stmt *statement, int column)
{
    return pool_copy(db->memory, (const char *)sqlite3_column_text(statement, column));
}

long long database_integer(database *db, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sqlite3_stmt *statement = prepare(db, format, arguments);
    va_end(arguments);
    long long value = database_next(db, statement) ? sqlite3_column_int64(statement, 0) : 0;
    check(db, sqlite3_finalize(statement));
    return value;
}

const char *database_text(database *db, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sqlite3_stmt *statement = prepare(db, format, arguments);
    va_end(arguments);
    const char *value = database_next(db, statement) ? database_column(db, statement, 0) : NULL;
    check(db, sqlite3_finalize(statement));
    return value;
}
