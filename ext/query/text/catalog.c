#include "query/text/catalog.h"

#include "query/text/tokens.h"

odp_affinity odp_affinity_of_type(const char *declared_type)
{
    static const struct {
        const char *pattern;
        odp_affinity affinity;
    } rules[] = {{"%INT%", ODP_AFFINITY_INTEGER}, {"%CHAR%", ODP_AFFINITY_TEXT}, {"%CLOB%", ODP_AFFINITY_TEXT},
                 {"%TEXT%", ODP_AFFINITY_TEXT},   {"%BLOB%", ODP_AFFINITY_BLOB}, {"", ODP_AFFINITY_BLOB},
                 {"%REAL%", ODP_AFFINITY_REAL},   {"%FLOA%", ODP_AFFINITY_REAL}, {"%DOUB%", ODP_AFFINITY_REAL},
                 {"ANY", ODP_AFFINITY_UNKNOWN}};
    for (int i = 0; i < ODP_COUNT(rules); i++)
        if (sqlite3_strlike(rules[i].pattern, declared_type, 0) == 0) return rules[i].affinity;
    return ODP_AFFINITY_NUMERIC;
}

/* A statement that has not ended keeps the read transaction open. */
static void hold(odp_query *query, const char *database)
{
    for (int i = 0; i < query->held_databases.count; i++)
        if (odp_same_name(query->held_databases.items[i], database)) return;
    const char *sql = odp_make_text(query, "SELECT EXISTS (SELECT 1 FROM \"%w\".sqlite_schema)", database);
    odp_next_row(query, odp_make_statement(query, &query->lasting, query->db, sql));
    odp_list_add(query, &query->held_databases, (void *)database);
}

static const char *module_of(odp_query *query, const char *sql)
{
    odp_tokens in = odp_tokens_start(query, sql);
    odp_tokens_advance(&in);
    if (!odp_tokens_at(&in, "VIRTUAL")) return NULL;
    while (in.kind != ODP_TOKEN_END && !odp_tokens_take(&in, "USING")) odp_tokens_advance(&in);
    return odp_tokens_take_name(&in);
}

static bool find_in(odp_query *query, const char *database, odp_relation *relation)
{
    hold(query, database);
    const odp_cleanup *mark = query->passing;
    sqlite3_stmt *found =
        odp_make_statement(query, &query->passing, query->db,
                           odp_make_text(query,
                                         "SELECT type = 'view', sql FROM \"%w\".sqlite_schema "
                                         "WHERE name = %Q COLLATE NOCASE AND type IN ('table', 'view')",
                                         database, relation->name));
    if (odp_next_row(query, found)) {
        relation->database = database;
        relation->sql = odp_make_column_text(query, found, 1);
        relation->module = module_of(query, relation->sql);
        relation->kind = sqlite3_column_int(found, 0)                            ? ODP_RELATION_VIEW
                         : !relation->module                                     ? ODP_RELATION_PLAIN
                         : odp_is_one_of(relation->module, "odp_store odp_asof") ? ODP_RELATION_COMPRESSED
                                                                                 : ODP_RELATION_VIRTUAL;
    }
    odp_release_since(&query->passing, mark);
    return relation->sql != NULL;
}

odp_relation *odp_catalog_relation(odp_query *query, const char *database, const char *name)
{
    for (int i = 0; i < query->relations.count; i++) {
        odp_relation *known = query->relations.items[i];
        if (odp_same_name(known->name, name) &&
            (database ? odp_same_name(known->asked_database, database) : !known->asked_database))
            return known;
    }
    odp_relation *relation = odp_make(query, sizeof *relation);
    *relation =
        (odp_relation){.kind = ODP_RELATION_FUNCTION, .asked_database = database, .database = database, .name = name};
    if (database) find_in(query, database, relation);
    /* Database 1 is temp, which comes before main. */
    for (int i = 0; !database && sqlite3_db_name(query->db, i); i++)
        if (find_in(query, odp_make_text(query, "%s", sqlite3_db_name(query->db, i < 2 ? 1 - i : i)), relation)) break;
    odp_list_add(query, &query->relations, relation);
    return relation;
}

static const char *collation_of(odp_query *query, const odp_relation *relation, const char *column)
{
    const char *collation = "BINARY";
    if (relation->kind == ODP_RELATION_COMPRESSED) return collation;
    if (relation->kind != ODP_RELATION_PLAIN) return "unknown";
    int code = sqlite3_table_column_metadata(query->db, relation->database, relation->name, column, NULL, &collation,
                                             NULL, NULL, NULL);
    if (code != SQLITE_OK) odp_require(query, odp_db_fail(query->db, code, &query->failure));
    return odp_make_text(query, "%s", collation);
}

void odp_catalog_describe(odp_query *query, odp_relation *relation)
{
    enum { NAME = 1, TYPE = 2, HIDDEN = 6 };
    if (relation->columns.count) return;
    const odp_cleanup *mark = query->passing;
    const char *sql = odp_make_text(query, "PRAGMA \"%w\".table_xinfo(%Q)",
                                    relation->database ? relation->database : "main", relation->name);
    for (sqlite3_stmt *rows = odp_make_statement(query, &query->passing, query->db, sql); odp_next_row(query, rows);) {
        odp_named_column *column = odp_make(query, sizeof *column);
        column->name = odp_make_column_text(query, rows, NAME);
        column->typing.affinity = odp_affinity_of_type(odp_make_column_text(query, rows, TYPE));
        column->typing.collation = collation_of(query, relation, column->name);
        column->is_hidden = sqlite3_column_int(rows, HIDDEN) == 1;
        odp_list_add(query, &relation->columns, column);
    }
    odp_release_since(&query->passing, mark);
    if (!relation->columns.count)
        odp_require(query, odp_fail(&query->failure, ODP_ERROR, "no such table: %s", relation->name));
}

static void list_functions(odp_query *query)
{
    enum { NAME, BUILT_IN, TYPE, ENCODING, ARGUMENTS, FLAGS };
    const odp_cleanup *mark = query->passing;
    sqlite3_stmt *rows = odp_make_statement(query, &query->passing, query->db, "PRAGMA function_list");
    while (odp_next_row(query, rows)) {
        odp_function *function = odp_make(query, sizeof *function);
        int flags = sqlite3_column_int(rows, FLAGS);
        *function = (odp_function){.name = odp_make_column_text(query, rows, NAME),
                                   .argument_count = sqlite3_column_int(rows, ARGUMENTS),
                                   .is_aggregate = *odp_make_column_text(query, rows, TYPE) != 's',
                                   .is_built_in = sqlite3_column_int(rows, BUILT_IN),
                                   .is_deterministic = flags & SQLITE_DETERMINISTIC};
        function->is_harmless = !(flags & SQLITE_DIRECTONLY) && (function->is_built_in || (flags & SQLITE_INNOCUOUS));
        odp_list_add(query, &query->functions, function);
    }
    odp_release_since(&query->passing, mark);
}

/* SQLite takes the host's function before its own, and then one for this very number of arguments. */
static int rank(const odp_function *function)
{
    return function ? 1 + 2 * !function->is_built_in + (function->argument_count >= 0) : 0;
}

/* Only a function that is marked as harmless is called for nothing. One of the host's may fail on the NULLs. */
static void ask_for_kernel(odp_query *query, odp_function *function)
{
    odp_kernel *kernel = odp_make(query, sizeof *kernel);
    const char *arguments = "?1";
    function->was_asked = true;
    if (function->is_built_in || !function->is_harmless || function->argument_count < 1) return;
    for (int i = 1; i < function->argument_count; i++) arguments = odp_make_listed(query, arguments, "NULL");
    sqlite3_stmt *call;
    odp_status rc = odp_db_prepare(query->db, &call, &query->failure, "SELECT \"%w\"(%s)", function->name, arguments);
    if (rc == ODP_OK) {
        sqlite3_bind_pointer(call, 1, kernel, ODP_KERNEL_POINTER, NULL);
        rc = odp_db_finish(call, &query->failure);
    }
    if (odp_ends_query(rc)) odp_abandon(query);
    if (!kernel->compute && !kernel->summarize && !kernel->is_exact_sum) return;
    function->kernel = kernel;
    function->is_deterministic = true; /* throughout one statement, even if it reads the mirror */
}

const odp_function *odp_catalog_function(odp_query *query, const char *name, int argument_count)
{
    if (!query->functions.count) list_functions(query);
    odp_function *best = NULL;
    for (int i = 0; i < query->functions.count; i++) {
        odp_function *function = query->functions.items[i];
        if ((function->argument_count == argument_count || function->argument_count < 0) &&
            rank(function) > rank(best) && odp_same_name(function->name, name))
            best = function;
    }
    if (best && !best->was_asked) ask_for_kernel(query, best);
    return best;
}
