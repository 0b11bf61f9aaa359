#include "store/scan/in_lists.h"

#include "core/texts.h"

typedef struct word {
    const char *start;
    int size; /* 0 at the end of the text */
} word;

/* What the texts hold, all together. */
typedef struct survey {
    unsigned findings;
    unsigned collations; /* ODP_LIST_FOLDED and ODP_LIST_CUSTOM */
    bool has_or, has_outer_join;
} survey;

static bool is_name_byte(char c)
{
    return (unsigned char)c >= 0x80 || c == '_' || c == '$' || (c >= '0' && c <= '9') ||
           ((c | 32) >= 'a' && (c | 32) <= 'z');
}

static const char *past(const char *at, const char *ending)
{
    const char *found = strstr(at, ending);
    return found ? found + strlen(ending) : at + strlen(at);
}

/* A doubled quote splits a literal in two, which changes no finding. */
static word word_after(word last)
{
    const char *at = last.start + last.size;
    for (;;) {
        at += strspn(at, " \t\n\f\r");
        if (strncmp(at, "--", 2) != 0 && strncmp(at, "/*", 2) != 0) break;
        at = past(at + 2, *at == '-' ? "\n" : "*/");
    }
    const char *end = at + (*at != '\0');
    if (*at && strchr("'\"`[", *at)) end = past(end, (char[]){*at == '[' ? (char)']' : *at, '\0'});
    while (is_name_byte(*at) && is_name_byte(*end)) end++;
    return (word){at, (int)(end - at)};
}

/* `choices` has a blank after each. */
static bool is_one_of(word given, const char *choices)
{
    for (; *choices; choices = strchr(choices, ' ') + 1)
        if (sqlite3_strnicmp(choices, given.start, given.size) == 0 && choices[given.size] == ' ') return true;
    return false;
}

static bool is_name(word given)
{
    char first = *given.start;
    return given.size && (strchr("'\"`[", first) || (is_name_byte(first) && (first < '0' || first > '9')));
}

static unsigned kind_of_collation(word name)
{
    if (name.size > 2 && !is_name_byte(*name.start)) name = (word){name.start + 1, name.size - 2};
    return is_one_of(name, "BINARY ") ? 0 : is_one_of(name, "NOCASE RTRIM ") ? ODP_LIST_FOLDED : ODP_LIST_CUSTOM;
}

static word closing_bracket(word at)
{
    for (int depth = 0; at.size; at = word_after(at))
        if ((depth += (*at.start == '(') - (*at.start == ')')) == 0) break;
    return at;
}

/* Whether IN follows, and no IS after the list keeps the whole condition from the planner. */
static bool is_planned_in(word at)
{
    if (!is_one_of(at, "IN ")) return false;
    at = word_after(at);
    return *at.start != '(' || !is_one_of(word_after(closing_bracket(at)), "IS ");
}

/* Whether the bracket opens a row value before IN in which some part is a column and nothing more. */
static bool opens_row_list(word before, word at)
{
    bool is_call = is_name(before) &&
                   (!sqlite3_keyword_check(before.start, before.size) || is_one_of(before, "REPLACE LIKE GLOB IF IN "));
    if (is_call || is_one_of(word_after(at), "SELECT WITH VALUES ")) return false;
    bool has_comma = false;
    bool has_column = false;
    bool is_column = true;
    word last = at;
    for (at = word_after(at); at.size && *at.start != ')'; last = at, at = word_after(at)) {
        if (*at.start == ',') {
            has_comma = true;
            has_column |= is_column;
            is_column = true;
        } else if (*at.start == '(') {
            is_column &= !is_name(last);
            at = closing_bracket(at);
        } else {
            is_column &= *at.start == '.' || (is_name(at) && !is_one_of(at, "COLLATE "));
        }
    }
    while (*at.start == ')') at = word_after(at);
    return has_comma && (has_column || is_column) && is_planned_in(at);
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
    for (word last = {text, 0}, at = word_after(last); at.size; last = at, at = word_after(at)) {
        depth += (*at.start == '(') - (*at.start == ')');
        if (*at.start == '(' && !follows_plus) has_row_list |= opens_row_list(last, at);
        follows_plus = *at.start == '(' && (follows_plus || is_one_of(last, "+ "));
        if (depth < results_depth ||
            (depth == results_depth && is_one_of(at, "FROM ") && !is_one_of(last, "DISTINCT ")))
            results_depth = -1;
        if (results_depth < 0 && is_one_of(at, "SELECT VALUES ")) results_depth = depth;
        if (is_one_of(at, "ORDER SELECT VALUES ) ")) is_ordering = is_one_of(at, "ORDER ");
        if (is_one_of(last, "COLLATE ")) {
            if (results_depth >= 0) in_results |= kind_of_collation(at);
            if (!is_ordering) all->collations |= kind_of_collation(at);
        }
        has_subquery |=
            is_one_of(last, "IN ") && *at.start == '(' && is_one_of(word_after(at), "SELECT WITH VALUES ( ");
        all->has_or |= is_one_of(at, "OR ");
        all->has_outer_join |= is_one_of(last, "RIGHT FULL ") && is_one_of(at, "JOIN OUTER NATURAL LEFT ");
    }
    if (has_subquery) all->findings |= in_results;
    if (has_row_list) all->findings |= ODP_ROW_LIST | (in_results ? ODP_ROW_COLLATED : 0);
}

static bool mentions(const char *text, const char *name)
{
    int size = (int)strlen(name);
    if (!size || strpbrk(name, "'\"`")) return true;
    for (const char *at = text; *at; at++)
        if ((*at | 32) == (*name | 32) && (at == text || !is_name_byte(at[-1]) || !is_name_byte(*at)) &&
            sqlite3_strnicmp(at, name, size) == 0 && (!is_name_byte(at[size]) || !is_name_byte(at[size - 1])))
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

odp_status odp_in_lists_read(sqlite3 *db, unsigned *findings, odp_error *err)
{
    odp_arena arena = {0};
    odp_texts texts = {0};
    odp_texts definitions = {0};
    survey all = {0};
    bool writes = false;
    for (sqlite3_stmt *statement = NULL; (statement = sqlite3_next_stmt(db, statement));) {
        if (!sqlite3_stmt_busy(statement) || !sqlite3_sql(statement)) continue;
        odp_texts_add(&texts, sqlite3_sql(statement), &arena);
        writes |= !sqlite3_stmt_readonly(statement);
    }
    odp_status rc = ODP_OK;
    /* A file that the statement does not read has no view over its tables, and may be locked. */
    for (int i = 0; rc == ODP_OK && sqlite3_db_name(db, i); i++)
        if (i == 1 || sqlite3_txn_state(db, sqlite3_db_name(db, i)) > SQLITE_TXN_NONE)
            rc = list_definitions(db, sqlite3_db_name(db, i), writes, &definitions, &arena, err);
    for (int i = 0; rc == ODP_OK && i < texts.count; i++) {
        read_text(texts.items[i], &all);
        for (int at = 0; at < definitions.count; at += 2) {
            if (!definitions.items[at] || !mentions(texts.items[i], definitions.items[at])) continue;
            odp_texts_add(&texts, definitions.items[at + 1], &arena);
            definitions.items[at] = NULL;
        }
    }
    if (rc == ODP_OK && arena.failed) rc = odp_fail_memory(err);
    odp_arena_free(&arena);
    /* SQLite makes a list of `A = x OR A = y`, and forgets how those were collated. */
    *findings = all.findings | (all.has_or ? all.collations : 0);
    if (all.has_outer_join && all.findings & ODP_ROW_LIST) *findings |= ODP_ROW_OUTER;
    return rc;
}

odp_status odp_in_lists_check(unsigned findings, bool is_text_column, sqlite3_value *value, odp_error *err)
{
    int type = sqlite3_value_type(value);
    bool is_number = type == SQLITE_INTEGER || type == SQLITE_FLOAT;
    const char *cause = NULL;
    if (findings & ODP_ROW_OUTER) cause = "the statement has a RIGHT or FULL JOIN";
    if (findings & ODP_ROW_COLLATED && is_text_column) cause = "the subquery has a COLLATE";
    if (findings & ODP_ROW_LIST && is_text_column && is_number) cause = "a text column is compared with a number";
    if (!cause) return ODP_OK;
    return odp_fail_hint(err, ODP_ERROR, "write (A, B) IN (SELECT ...) IS TRUE, or a join",
                         "SQLite can lose rows of a virtual table in (A, B) IN (SELECT ...) when %s", cause);
}
