#include "query/plan/draft.h"
#include "query/text/tokens.h"

static void read_statement(odp_query *query, void *sql)
{
    odp_node *tree = odp_parse(query, sql);
    if (query->parameter_count > query->options.parameter_count) odp_decline(query, "a parameter has no value");
    query->tree = tree;
    odp_resolve(query, query->tree);
}

static void make_summaries(odp_query *query, void *unused)
{
    (void)unused;
    if (!odp_reads_compressed(query->tree)) odp_decline(query, "the statement reads no compressed table itself");
    odp_speed_up(query, query->tree, ODP_NEED_ALL);
}

static void prepare(odp_query *query, void *unused)
{
    (void)unused;
    query->steps = 0;
    query->statement = odp_prepare_rewritten(query, &query->lasting, odp_print(query, query->tree));
}

static odp_query *new_query(sqlite3 *db, const odp_query_options *options)
{
    odp_query *query = odp_alloc(sizeof *query);
    if (!query) return NULL;
    query->db = db;
    query->options = *options;
    return query;
}

static odp_status plan(odp_query *query, const char *sql)
{
    odp_status rc = odp_attempt(query, read_statement, (void *)sql);
    if (rc == ODP_OK) rc = odp_attempt(query, make_summaries, NULL);
    odp_release_since(&query->passing, NULL);
    odp_error obstacle = query->failure;
    if (!odp_ends_query(rc) && query->tree && !query->rewritings &&
        (query->summaries.count || odp_has_row_lookup(query->tree))) {
        odp_status prepared = odp_attempt(query, prepare, NULL);
        if (prepared != ODP_OK) obstacle = query->failure;
        rc = obstacle.status;
    }
    if (odp_ends_query(rc)) return rc;
    if (rc != ODP_OK && !query->statement) query->explanation.size = 0;
    if (rc != ODP_OK) odp_buf_sql(&query->explanation, "left to SQLite: %s\n", obstacle.message);
    return odp_buf_check(&query->explanation, &query->failure);
}

odp_status odp_query_open(sqlite3 *db, const char *sql, const odp_query_options *options, odp_query **query,
                          odp_error *err)
{
    if (!(*query = new_query(db, options))) return odp_fail_memory(err);
    odp_status rc = plan(*query, sql);
    if (rc == ODP_OK) return ODP_OK;
    *err = (*query)->failure;
    odp_query_close(*query);
    *query = NULL;
    return rc;
}

sqlite3_stmt *odp_query_statement(const odp_query *query)
{
    return query->statement;
}

const char *odp_query_explanation(odp_query *query)
{
    return odp_buf_text(&query->explanation);
}

void odp_query_close(odp_query *query)
{
    if (!query) return;
    odp_release_since(&query->passing, NULL);
    odp_release_since(&query->lasting, NULL);
    sqlite3_finalize(query->pulse);
    odp_buf_free(&query->text);
    odp_buf_free(&query->explanation);
    odp_arena_free(&query->arena);
    odp_free(query);
}

static void check_start(odp_query *query, void *sql)
{
    odp_tokens in = odp_tokens_start(query, sql);
    if (!odp_tokens_at(&in, "SELECT VALUES WITH")) odp_decline(query, "the SQL is no SELECT");
}

static void check_end(odp_query *query, void *rest)
{
    if (*odp_tokens_start(query, rest).start) odp_decline(query, "the SQL holds more than one statement");
}

odp_status odp_query_prepare_unbound(sqlite3 *db, const char *sql, sqlite3_stmt **statement, odp_error *err)
{
    odp_query reader = {0};
    const char *rest;
    *statement = NULL;
    /* Some PRAGMAs act when they are prepared. */
    if (odp_attempt(&reader, check_start, (void *)sql) != ODP_OK)
        return odp_fail(err, ODP_ERROR, "the SQL is no SELECT");
    int code = sqlite3_prepare_v2(db, sql, -1, statement, &rest);
    if (code != SQLITE_OK) return odp_db_fail(db, code, err);
    const char *fault = !sqlite3_stmt_readonly(*statement)                        ? "is no SELECT"
                        : odp_attempt(&reader, check_end, (void *)rest) != ODP_OK ? "holds more than one statement"
                                                                                  : NULL;
    if (!fault) return ODP_OK;
    sqlite3_finalize(*statement);
    *statement = NULL;
    return odp_fail(err, ODP_ERROR, "the SQL %s", fault);
}

odp_status odp_query_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **statement, odp_error *err)
{
    ODP_TRY(odp_query_prepare_unbound(db, sql, statement, err));
    if (sqlite3_bind_parameter_count(*statement) == 0) return ODP_OK;
    sqlite3_finalize(*statement);
    *statement = NULL;
    return odp_fail(err, ODP_ERROR, "the SQL has a parameter with no value");
}

static void type_columns(odp_query *query, void *typings)
{
    for (int i = 0; i < odp_core_at(query->tree, 0)->results.count; i++) {
        odp_typing *typing = odp_make(query, sizeof *typing);
        *typing = odp_typing_of_result(query, query->tree, i);
        odp_list_add(query, typings, typing);
    }
}

odp_status odp_query_describe(sqlite3 *db, const char *sql, int count, const char **types, const char **collations,
                              odp_arena *arena, odp_error *err)
{
    static const char *const names[ODP_AFFINITY_UNKNOWN + 1] = {[ODP_AFFINITY_TEXT] = "TEXT",
                                                                [ODP_AFFINITY_NUMERIC] = "NUMERIC",
                                                                [ODP_AFFINITY_INTEGER] = "INTEGER",
                                                                [ODP_AFFINITY_REAL] = "REAL"};
    odp_list typings = {0};
    odp_query *query = new_query(db, &(odp_query_options){0});
    if (!query) return odp_fail_memory(err);
    odp_status rc = odp_attempt(query, read_statement, (void *)sql);
    if (rc == ODP_OK) rc = odp_attempt(query, type_columns, &typings);
    for (int i = 0; i < count; i++) {
        const odp_typing *typing = typings.count == count ? typings.items[i] : &(odp_typing){0};
        types[i] = names[typing->affinity];
        collations[i] = odp_same_name(typing->collation, "unknown") ? NULL : odp_arena_text(arena, typing->collation);
    }
    if (odp_ends_query(rc)) *err = query->failure;
    odp_query_close(query);
    return odp_ends_query(rc) ? rc : arena->failed ? odp_fail_memory(err) : ODP_OK;
}

typedef struct inspection {
    const char *sql;
    odp_query_hazards *hazards;
} inspection;

static void inspect(odp_query *query, void *argument)
{
    odp_query_hazards *hazards = ((inspection *)argument)->hazards;
    query->only_inspects = true;
    odp_node *tree = odp_parse(query, ((inspection *)argument)->sql);
    hazards->has_row_lookup &= odp_has_row_lookup(tree);
    if (!hazards->compares_text_as_number) return;
    odp_resolve(query, tree);
    hazards->compares_text_as_number = odp_may_compare_text_as_number(query, tree);
}

odp_status odp_query_rule_out(sqlite3 *db, const char *sql, odp_query_hazards *hazards, odp_error *err)
{
    odp_query *query = new_query(db, &(odp_query_options){0});
    if (!query) return odp_fail_memory(err);
    odp_status rc = odp_attempt(query, inspect, &(inspection){sql, hazards});
    if (odp_ends_query(rc)) *err = query->failure;
    odp_query_close(query);
    return odp_ends_query(rc) ? rc : ODP_OK;
}

static void vet_node(odp_query *query, const odp_node *node)
{
    const odp_relation *relation = node->kind == ODP_NODE_ITEM ? node->from->relation : NULL;
    if (node->kind == ODP_NODE_ITEM && node->database && !odp_same_name(node->database, query->options.database))
        odp_decline(query, "%s.%s is in another database", node->database, node->name);
    if (relation && relation->kind == ODP_RELATION_FUNCTION) odp_catalog_describe(query, (odp_relation *)relation);
    if (relation && relation->kind > ODP_RELATION_COMPRESSED &&
        !odp_is_one_of(relation->module ? relation->module : relation->name, "json_each json_tree generate_series"))
        odp_decline(query, "%s is not an ordinary table of this file", node->name);
    bool is_arrow = odp_is_operator(node, "->", 2) || odp_is_operator(node, "->>", 2);
    const odp_function *function = is_arrow ? odp_catalog_function(query, node->name, 2) : node->function;
    if ((node->kind == ODP_NODE_CALL || is_arrow) && !odp_same_name(node->name, "like") &&
        !(function && function->is_harmless))
        odp_decline(query, "%s() is not known to be harmless", node->name);
    for (int i = 0; i < node->children.count; i++) vet_node(query, odp_child(node, i));
}

static void vet(odp_query *query, void *sql)
{
    query->tree = odp_parse(query, sql);
    vet_node(query, query->tree);
    odp_print_statement(query, odp_print(query, query->tree));
}

odp_status odp_query_vet(sqlite3 *db, const char *database, const char *sql, char **qualified, odp_error *err)
{
    *qualified = NULL;
    odp_query *query = new_query(db, &(odp_query_options){.database = database});
    if (!query) return odp_fail_memory(err);
    odp_status rc = odp_attempt(query, vet, (void *)sql);
    if (rc != ODP_OK)
        *err = query->failure;
    else if (!(*qualified = sqlite3_mprintf("%s", odp_buf_text(&query->text))))
        rc = odp_fail_memory(err);
    odp_query_close(query);
    return rc;
}
