/* A look at the tokens settles nearly every statement, of any kind. Where it finds a hazard, the query
 * planner's reader is asked whether that is real. */
#include "sql/modules/statement_text.h"

#include "core/sql_token.h"
#include "query/query.h"

enum { ROW_FINDINGS = ODP_ROW_LIST | ODP_ROW_COLLATED | ODP_ROW_OUTER };

/* What a statement and the definitions that it uses hold, all together. */
typedef struct survey {
    unsigned findings;
    unsigned collations; /* ODP_LIST_FOLDED and ODP_LIST_CUSTOM */
    bool has_or, has_outer_join;
} survey;

static odp_token after(odp_token last)
{
    return odp_token_read(last.end);
}

static bool is_name(odp_token token)
{
    return token.kind == ODP_TOKEN_WORD || token.kind == ODP_TOKEN_QUOTED || token.kind == ODP_TOKEN_STRING;
}

static odp_token unquoted(odp_token name)
{
    return is_name(name) && name.kind != ODP_TOKEN_WORD ? (odp_token){ODP_TOKEN_WORD, name.start + 1, name.end - 1}
                                                        : name;
}

static unsigned kind_of_collation(odp_token name)
{
    name = unquoted(name);
    return odp_token_is(name, "BINARY") ? 0 : odp_token_is(name, "NOCASE RTRIM") ? ODP_LIST_FOLDED : ODP_LIST_CUSTOM;
}

static odp_token closing_bracket(odp_token at)
{
    for (int depth = 0; at.kind != ODP_TOKEN_END; at = after(at))
        if ((depth += (*at.start == '(') - (*at.start == ')')) == 0) break;
    return at;
}

/* Whether IN follows, and no IS after the list keeps the whole condition from the planner. */
static bool is_planned_in(odp_token at)
{
    if (!odp_token_is(at, "IN")) return false;
    at = after(at);
    return *at.start != '(' || !odp_token_is(after(closing_bracket(at)), "IS");
}

/* Whether the bracket opens a row value before IN in which some part is a column and nothing more. */
static bool opens_row_list(odp_token before, odp_token at)
{
    bool is_call = is_name(before) && (!sqlite3_keyword_check(before.start, (int)(before.end - before.start)) ||
                                       odp_token_is(before, "REPLACE LIKE GLOB IF IN USING"));
    if (is_call || odp_token_is(after(at), "SELECT WITH VALUES")) return false;
    bool has_comma = false;
    bool has_column = false;
    bool is_column = true;
    odp_token last = at;
    for (at = after(at); at.kind != ODP_TOKEN_END && *at.start != ')'; last = at, at = after(at)) {
        if (*at.start == ',') {
            has_comma = true;
            has_column |= is_column;
            is_column = true;
        } else if (*at.start == '(') {
            is_column &= !is_name(last);
            at = closing_bracket(at);
        } else {
            is_column &= odp_token_is(at, ".") || (is_name(at) && !odp_token_is(at, "COLLATE"));
        }
    }
    while (*at.start == ')') at = after(at);
    return has_comma && (has_column || is_column) && is_planned_in(at);
}

/* Whether a column may have an affinity that its values were not given: that of a compound, or of a foreign module.
 * The VALUES of an INSERT is no subquery. */
static bool may_mix_affinities(odp_token last, odp_token at, int depth)
{
    if (odp_token_is(last, "USING")) return is_name(at) && !odp_token_is(unquoted(at), "odp odp_store odp_asof");
    return odp_token_is(at, "UNION EXCEPT INTERSECT") ||
           (odp_token_is(at, "VALUES") && (depth || odp_token_is(last, "AS")));
}

/* A subquery passes on only a collation that a result column of the same text names: its own, or an alias's. */
static void read_text(const char *text, survey *all)
{
    int depth = 0;
    int results_depth = -1; /* of the outermost list of result columns that is open */
    unsigned in_results = 0;
    bool is_ordering = false;
    bool has_subquery = false;
    bool has_row_list = false;
    bool follows_plus = false; /* the planner does not look into +((A, B) IN ...) */
    for (odp_token last = {ODP_TOKEN_END, text, text}, at = after(last); at.kind != ODP_TOKEN_END;
         last = at, at = after(at)) {
        depth += (*at.start == '(') - (*at.start == ')');
        if (*at.start == '(' && !follows_plus) has_row_list |= opens_row_list(last, at);
        follows_plus = *at.start == '(' && (follows_plus || odp_token_is(last, "+"));
        if (depth < results_depth ||
            (depth == results_depth && odp_token_is(at, "FROM") && !odp_token_is(last, "DISTINCT")))
            results_depth = -1;
        if (results_depth < 0 && odp_token_is(at, "SELECT VALUES")) results_depth = depth;
        if (odp_token_is(at, "ORDER SELECT VALUES )")) is_ordering = odp_token_is(at, "ORDER");
        if (odp_token_is(last, "COLLATE")) {
            if (results_depth >= 0) in_results |= kind_of_collation(at);
            if (!is_ordering) all->collations |= kind_of_collation(at);
        }
        has_subquery |= odp_token_is(last, "IN") && *at.start == '(' && odp_token_is(after(at), "SELECT WITH VALUES (");
        all->has_or |= odp_token_is(at, "OR");
        all->has_outer_join |= odp_token_is(last, "RIGHT FULL") && odp_token_is(at, "JOIN OUTER NATURAL LEFT");
        if (may_mix_affinities(last, at, depth)) all->findings |= ODP_TEXT_AS_NUMBER;
    }
    if (has_subquery) all->findings |= in_results;
    if (has_row_list) all->findings |= ODP_ROW_LIST | (in_results ? ODP_ROW_COLLATED : 0);
}

static bool mentions(const char *text, const char *name)
{
    int size = (int)strlen(name);
    if (!size || strpbrk(name, "'\"`")) return true;
    for (const char *at = text; *at; at++)
        if ((*at | 32) == (*name | 32) && (at == text || !odp_is_word_byte(at[-1]) || !odp_is_word_byte(*at)) &&
            sqlite3_strnicmp(at, name, size) == 0 && (!odp_is_word_byte(at[size]) || !odp_is_word_byte(at[size - 1])))
            return true;
    return false;
}

/* Lists each definition after its name. A trigger needs no mention, so its name is empty. */
static odp_status list_definitions(sqlite3 *db, const char *database, bool writes, odp_texts *list, odp_arena *arena,
                                   odp_error *err)
{
    sqlite3_stmt *rows;
    bool has_row;
    odp_status rc;
    ODP_TRY(odp_db_prepare(db, &rows, err,
                           "SELECT CASE type WHEN 'trigger' THEN '' ELSE name END, sql FROM \"%w\".sqlite_schema "
                           "WHERE name NOT NULL AND sql NOT NULL AND (type <> 'trigger' OR %d) AND type <> 'index'",
                           database, writes));
    while ((rc = odp_db_step(rows, &has_row, err)) == ODP_OK && has_row)
        for (int i = 0; i < 2; i++) odp_texts_add(list, odp_db_column_copy(rows, i, arena), arena);
    sqlite3_finalize(rows);
    return rc == ODP_OK && arena->failed ? odp_fail_memory(err) : rc;
}

static bool has_text(const odp_texts *texts, const char *text)
{
    for (int i = 0; i < texts->count; i++)
        if (texts->items[i] == text) return true;
    return false;
}

/* Reads a text, and the named definitions that it leads to. */
static unsigned read_with_definitions(const char *text, const odp_texts *definitions, odp_arena *arena)
{
    odp_texts texts = {0};
    survey all = {0};
    odp_texts_add(&texts, text, arena);
    for (int i = 0; i < texts.count; i++) {
        read_text(texts.items[i], &all);
        for (int at = 0; at < definitions->count; at += 2)
            if (*definitions->items[at] && mentions(texts.items[i], definitions->items[at]) &&
                !has_text(&texts, definitions->items[at + 1]))
                odp_texts_add(&texts, definitions->items[at + 1], arena);
    }
    if (all.has_outer_join && all.findings & ODP_ROW_LIST) all.findings |= ODP_ROW_OUTER;
    /* SQLite makes a list of `A = x OR A = y`, and forgets how those were collated. */
    return all.findings | (all.has_or ? all.collations : 0);
}

/* The first of these words outside brackets, or the end. */
static odp_token find_word(odp_token at, const char *words)
{
    while (at.kind != ODP_TOKEN_END && !odp_token_is(at, words)) at = after(closing_bracket(at));
    return at;
}

/* A SELECT with the comparisons of a statement that writes. What it gets wrong is not understood, and that is safe. */
static const char *as_select(const char *text, odp_arena *arena)
{
    odp_token verb = find_word(odp_token_read(text), "SELECT VALUES INSERT REPLACE CREATE DELETE UPDATE");
    int with_size = (int)(verb.start - text);
    if (odp_token_is(verb, "DELETE")) return odp_arena_format(arena, "%.*s SELECT 1 %s", with_size, text, verb.end);
    if (!odp_token_is(verb, "UPDATE"))
        return odp_arena_format(arena, "%.*s%s", with_size, text, find_word(verb, "SELECT VALUES WITH").start);
    const char *table = odp_token_is(after(verb), "OR") ? after(after(after(verb))).start : verb.end;
    odp_token set = find_word(verb, "SET");
    odp_token rest = find_word(set, "FROM WHERE ;");
    bool has_from = odp_token_is(rest, "FROM");
    return odp_arena_format(arena, "%.*s SELECT %.*s\nFROM %.*s%s%s", with_size, text, (int)(rest.start - set.end),
                            set.end, (int)(set.start - table), table, has_from ? ", " : "",
                            has_from ? rest.end : rest.start);
}

static odp_status read_statement(sqlite3 *db, const char *text, const odp_texts *definitions, odp_arena *arena,
                                 unsigned *findings, odp_error *err)
{
    unsigned own = read_with_definitions(text, definitions, arena);
    odp_query_hazards hazards = {own & ODP_ROW_LIST, own & ODP_TEXT_AS_NUMBER};
    const char *select = own & (ODP_ROW_LIST | ODP_TEXT_AS_NUMBER) ? as_select(text, arena) : NULL;
    if (select) ODP_TRY(odp_query_rule_out(db, select, &hazards, err));
    if (!hazards.has_row_lookup) own &= ~(unsigned)ROW_FINDINGS;
    if (!hazards.compares_text_as_number) own &= ~(unsigned)ODP_TEXT_AS_NUMBER;
    *findings |= own;
    return ODP_OK;
}

bool odp_running_statements(sqlite3 *db, odp_texts *texts, odp_arena *arena)
{
    bool writes = false;
    for (sqlite3_stmt *statement = NULL; (statement = sqlite3_next_stmt(db, statement));) {
        if (!sqlite3_stmt_busy(statement) || !sqlite3_sql(statement)) continue;
        odp_texts_add(texts, sqlite3_sql(statement), arena);
        writes |= !sqlite3_stmt_readonly(statement);
    }
    return writes;
}

static odp_status read_running(sqlite3 *db, odp_arena *arena, unsigned *findings, odp_error *err)
{
    odp_texts texts = {0};
    odp_texts definitions = {0};
    bool writes = odp_running_statements(db, &texts, arena);
    /* A file that the statement does not read has no view over its tables, and may be locked. */
    for (int i = 0; sqlite3_db_name(db, i); i++)
        if (i == 1 || sqlite3_txn_state(db, sqlite3_db_name(db, i)) > SQLITE_TXN_NONE)
            ODP_TRY(list_definitions(db, sqlite3_db_name(db, i), writes, &definitions, arena, err));
    for (int i = 0; i < texts.count; i++)
        ODP_TRY(read_statement(db, texts.items[i], &definitions, arena, findings, err));
    for (int at = 0; at < definitions.count; at += 2)
        if (!*definitions.items[at]) *findings |= read_with_definitions(definitions.items[at + 1], &definitions, arena);
    return arena->failed ? odp_fail_memory(err) : ODP_OK;
}

odp_status odp_findings_read(sqlite3 *db, unsigned *findings, odp_error *err)
{
    odp_arena arena = {0};
    *findings = 0;
    odp_status rc = read_running(db, &arena, findings, err);
    odp_arena_free(&arena);
    return rc;
}
