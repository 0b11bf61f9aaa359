#include "sql/live/explore.h"

#include "sql/arguments.h"
#include "sql/errors.h"
#include "sql/live/describe.h"
#include "sql/live/sources.h"

typedef struct cursor {
    sqlite3_vtab_cursor base;
    odp_arguments arguments;
    odp_source *source;
    odp_stream *stream;
    odp_row row;
    int64_t number;
} cursor;

typedef struct function {
    const char *name;
    const odp_listed_column *columns;
    int column_count;
    const char *arguments[ODP_MOST_ARGUMENTS];
    int argument_count;
    int system_at; /* the arguments before the system are required */
    const char *usage, *example;
    odp_status (*start)(cursor *scan, odp_client *client, odp_error *err);
} function;

typedef struct table {
    sqlite3_vtab base;
    odp_connection *connection;
    const function *function;
} table;

static odp_status start_sources(cursor *scan, odp_client *client, odp_error *err)
{
    odp_search search = {.words = scan->arguments.texts[1],
                         .all_sets = scan->arguments.texts[2] && sqlite3_value_int(scan->arguments.values[2])};
    return odp_sources_open(client, &search, &scan->stream, err);
}

static odp_status start_describe(cursor *scan, odp_client *client, odp_error *err)
{
    ODP_TRY(odp_source_describe(client, scan->arguments.texts[0], (odp_inputs){0}, &scan->source, err));
    return odp_describe_open(scan->source, &scan->stream, err);
}

static const function functions[] = {
    {.name = "odp_sources",
     .columns = odp_sources_columns,
     .column_count = ODP_SOURCES_COLUMNS,
     .arguments = {"system", "words", "all_sets"},
     .argument_count = 3,
     .example = "odp_sources('prd', 'sales', 1)",
     .start = start_sources},
    {.name = "odp_describe",
     .columns = odp_describe_columns,
     .column_count = ODP_DESCRIBE_COLUMNS,
     .arguments = {"source", "system"},
     .argument_count = 2,
     .system_at = 1,
     .usage = "name a source, as in odp_describe('SERVICE/SET') or odp_describe('SERVICE', 'prd')",
     .example = "odp_describe('SERVICE/SET', 'prd')",
     .start = start_describe},
};

static int declare(sqlite3 *db, const function *called)
{
    odp_buf sql = {0};
    odp_buf_puts(&sql, "CREATE TABLE x(");
    for (int i = 0; i < called->column_count; i++) {
        odp_buf_sql(&sql, "%s\"%w\" ", i ? ", " : "", called->columns[i].name);
        odp_field_declare(&(odp_field){.type = called->columns[i].type}, &sql);
    }
    for (int i = 0; i < called->argument_count; i++) odp_buf_printf(&sql, ", %s HIDDEN", called->arguments[i]);
    odp_buf_byte(&sql, ')');
    int code = sql.failed ? SQLITE_NOMEM : sqlite3_declare_vtab(db, odp_buf_text(&sql));
    odp_buf_free(&sql);
    return code == SQLITE_OK ? sqlite3_vtab_config(db, SQLITE_VTAB_DIRECTONLY) : code;
}

static int connect_function(sqlite3 *db, void *connection, int count, const char *const *texts, sqlite3_vtab **out,
                            char **message)
{
    (void)count, (void)message;
    const function *called = functions;
    while (called < functions + ODP_COUNT(functions) - 1 && sqlite3_stricmp(called->name, texts[0]) != 0) called++;
    int code = declare(db, called);
    if (code != SQLITE_OK) return code;
    table *self = odp_alloc(sizeof *self);
    if (!self) return SQLITE_NOMEM;
    *self = (table){.connection = odp_connection_hold(connection), .function = called};
    *out = &self->base;
    return SQLITE_OK;
}

static int disconnect(sqlite3_vtab *base)
{
    odp_connection_release(((table *)base)->connection);
    sqlite3_free(base->zErrMsg);
    odp_free(base);
    return SQLITE_OK;
}

static int best_index(sqlite3_vtab *base, sqlite3_index_info *plan)
{
    const function *called = ((table *)base)->function;
    return odp_arguments_take(plan, called->column_count, called->argument_count, called->system_at);
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **out)
{
    (void)base;
    *out = odp_alloc(sizeof(cursor));
    return *out ? SQLITE_OK : SQLITE_NOMEM;
}

static void reset(cursor *scan)
{
    odp_stream_close(scan->stream);
    odp_source_free(scan->source);
    odp_arguments_free(&scan->arguments);
    *scan = (cursor){.base = scan->base};
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    reset((cursor *)base);
    odp_free(base);
    return SQLITE_OK;
}

static odp_status start(cursor *scan, int given, sqlite3_value **values, odp_error *err)
{
    const table *self = (table *)scan->base.pVtab;
    const function *called = self->function;
    ODP_TRY(odp_arguments_check(given, called->arguments, called->example, err));
    ODP_TRY(odp_arguments_keep(&scan->arguments, called->argument_count, given, values, err));
    if (called->system_at && !scan->arguments.texts[0]) return odp_fail(err, ODP_USAGE, "%s", called->usage);
    const char *caller;
    ODP_TRY(odp_connection_find_caller(self->connection, called->name, &caller, err));
    if (caller) {
        odp_error_set(err, ODP_ERROR, "a virtual table stored in '%s' refers to this function", caller);
        return odp_hint(err, "if you trust the file, run SELECT odp_allow('%s')", caller);
    }
    const char *system = scan->arguments.texts[called->system_at];
    odp_client *client;
    ODP_TRY(odp_connection_client(self->connection, system ? system : "default", &client, err));
    return called->start(scan, client, err);
}

static int report(const cursor *scan, odp_error *err)
{
    odp_context(err, "%s", ((table *)scan->base.pVtab)->function->name);
    return odp_error_to_sqlite(err, &scan->base.pVtab->zErrMsg);
}

static int next(sqlite3_vtab_cursor *base)
{
    cursor *scan = (cursor *)base;
    odp_error err;
    scan->number++;
    return odp_stream_step(scan->stream, &scan->row, &err) == ODP_OK ? SQLITE_OK : report(scan, &err);
}

static int filter(sqlite3_vtab_cursor *base, int given, const char *plan, int count, sqlite3_value **values)
{
    (void)plan, (void)count;
    cursor *scan = (cursor *)base;
    odp_error err;
    reset(scan);
    return start(scan, given, values, &err) == ODP_OK ? next(base) : report(scan, &err);
}

static int eof(sqlite3_vtab_cursor *base)
{
    return !((cursor *)base)->row.batch;
}

static int column(sqlite3_vtab_cursor *base, sqlite3_context *context, int index)
{
    const cursor *scan = (cursor *)base;
    int argument = index - scan->stream->schema->count;
    if (argument < 0)
        odp_value_result(odp_row_cell(scan->row, index), context);
    else
        odp_arguments_result(&scan->arguments, argument, context);
    return SQLITE_OK;
}

static int rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out)
{
    const cursor *scan = (cursor *)base;
    *out = odp_arguments_rowid(&scan->arguments, scan->number);
    return SQLITE_OK;
}

static const sqlite3_module module = {
    .xConnect = connect_function,
    .xBestIndex = best_index,
    .xDisconnect = disconnect,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = filter,
    .xNext = next,
    .xEof = eof,
    .xColumn = column,
    .xRowid = rowid,
};

int odp_explore_register(sqlite3 *db, odp_connection *connection)
{
    int code = SQLITE_OK;
    for (int i = 0; code == SQLITE_OK && i < ODP_COUNT(functions); i++)
        code = sqlite3_create_module_v2(db, functions[i].name, &module, odp_connection_hold(connection),
                                        odp_connection_release);
    return code;
}
