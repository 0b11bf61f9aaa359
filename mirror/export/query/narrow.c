/* The wide statement's program tells which results are read straight from a cursor. The narrow one selects from the
 * wide one and leaves those out, so SQLite still finds, orders and limits the rows. A program that is not understood
 * costs only speed. */
#include "export/query/narrow.h"

#define LISTENER ":listener_%d"

enum { FEWEST_FIELDS = 2 }; /* telling of a row costs as much as a cell */
enum { EXPLAINED_OPCODE = 1, EXPLAINED_P1, EXPLAINED_P2, EXPLAINED_P3 };

/* Those that matter here, and the operands that do. */
typedef enum opcode {
    COLUMN,   /* field p2 of cursor p1 into register p3 */
    NULL_ROW, /* cursor p1 stands on no row, as in an outer join */
    RECORD,   /* packs registers for a sorter or a temporary table */
    RESULT,   /* yields registers from p1 on */
} opcode;
static const char *const opcode_names[] = {"VColumn", "NullRow", "MakeRecord", "ResultRow"};

typedef struct instruction {
    opcode is;
    int p1, p2, p3;
} instruction;

typedef struct program {
    instruction *items;
    size_t count, capacity;
} program;

static odp_status add_instruction(program *self, sqlite3_stmt *explained, odp_error *err)
{
    const char *name = (const char *)sqlite3_column_text(explained, EXPLAINED_OPCODE);
    if (!name) return odp_fail_memory(err);
    for (int is = 0; is < ODP_COUNT(opcode_names); is++) {
        if (strcmp(name, opcode_names[is]) != 0) continue;
        if (!odp_grow(&self->items, &self->capacity, self->count + 1, sizeof *self->items)) return odp_fail_memory(err);
        self->items[self->count++] =
            (instruction){(opcode)is, sqlite3_column_int(explained, EXPLAINED_P1),
                          sqlite3_column_int(explained, EXPLAINED_P2), sqlite3_column_int(explained, EXPLAINED_P3)};
    }
    return ODP_OK;
}

/* Leaves *statement NULL if SQLite will not have the text, as with a PRAGMA inside a SELECT. */
static odp_status try_prepare(sqlite3 *db, odp_buf *sql, sqlite3_stmt **statement, odp_error *err)
{
    const char *text = odp_buf_text(sql);
    int code = sql->failed ? SQLITE_NOMEM : sqlite3_prepare_v2(db, text, -1, statement, NULL);
    odp_buf_free(sql);
    return code == SQLITE_OK || code == SQLITE_ERROR || code == SQLITE_TOOBIG ? ODP_OK : odp_db_fail(db, code, err);
}

static odp_status read_program(program *self, sqlite3_stmt *statement, odp_error *err)
{
    sqlite3_stmt *explained = NULL;
    odp_buf sql = {0};
    odp_buf_printf(&sql, "EXPLAIN %s", sqlite3_sql(statement));
    odp_status rc = try_prepare(sqlite3_db_handle(statement), &sql, &explained, err);
    for (bool has_row = explained; rc == ODP_OK && has_row;) {
        rc = odp_db_step(explained, &has_row, err);
        if (rc == ODP_OK && has_row) rc = add_instruction(self, explained, err);
    }
    sqlite3_finalize(explained);
    return rc;
}

/* NULL unless there is just one. */
static const instruction *find_result(const program *self)
{
    const instruction *result = NULL;
    for (size_t i = 0; i < self->count; i++) {
        if (self->items[i].is != RESULT) continue;
        if (result) return NULL;
        result = &self->items[i];
    }
    return result;
}

static bool may_lack_row(const program *self, int cursor)
{
    for (size_t i = 0; i < self->count; i++)
        if (self->items[i].is == NULL_ROW && self->items[i].p1 == cursor) return true;
    return false;
}

/* Sets the instruction that reads each result, where one does. A column has an origin only if it is no expression. */
static void find_reads(const program *self, sqlite3_stmt *wide, const instruction **reads)
{
    const instruction *result = find_result(self);
    for (const instruction *at = result; at && at > self->items && (--at)->is != RECORD;) {
        int column = at->p3 - result->p1;
        if (at->is == COLUMN && column >= 0 && column < sqlite3_column_count(wide) && !reads[column] &&
            sqlite3_column_origin_name(wide, column))
            reads[column] = at;
    }
}

/* Gives the table of the first read the next listener, if it is worth one, and strikes out all of its reads. */
static void take_table(export_narrow *self, const program *code, const instruction **reads, int first, int count,
                       odp_buf *results)
{
    int cursor = reads[first]->p1;
    int field_count = 0;
    for (int i = first; i < count; i++) field_count += reads[i] && reads[i]->p1 == cursor;
    bool is_taken = field_count >= FEWEST_FIELDS && !may_lack_row(code, cursor);
    for (int i = first; i < count; i++) {
        if (!reads[i] || reads[i]->p1 != cursor) continue;
        if (is_taken) self->places[i] = (export_place){self->table_count, reads[i]->p2};
        reads[i] = NULL;
    }
    if (!is_taken) return;
    odp_buf_printf(results, "%s" ODP_VTAB_ROW "(c%d, " LISTENER ")", self->table_count ? ", " : "", first,
                   self->table_count);
    self->table_count++;
}

static void choose_results(export_narrow *self, const program *code, const instruction **reads, int count,
                           odp_buf *results)
{
    for (int i = 0; i < count; i++) self->places[i].table = -1;
    for (int i = 0; i < count; i++)
        if (reads[i]) take_table(self, code, reads, i, count, results);
    for (int i = 0; i < count; i++) {
        if (self->places[i].table >= 0) continue;
        self->value_columns[self->value_count++] = i;
        odp_buf_printf(results, ", c%d", i);
    }
}

static void tell_nothing(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    (void)arguments;
    sqlite3_result_null(context);
}

/* Where a LIMIT of plain numbers begins that ends the text, or else that end. Nothing but a comment can hide one, since
 * no quote closes behind it. SQLite does not merge a SELECT that has an OFFSET, so the outer one takes the clause. */
static const char *find_limit(const char *text, const char *end)
{
    static const char word[] = "LIMIT";
    static const char space[] = " \t\r\n";
    const char *last_line = text;
    for (const char *at = text + 1; at < end; at++) {
        if (*at == '\n') last_line = at;
        if (!strchr(space, at[-1]) || sqlite3_strnicmp(at, word, sizeof word - 1) != 0) continue;
        const char *rest = at + sizeof word - 1;
        if (strspn(rest, space) && rest + strspn(rest, " \t\r\n0123456789,-OFSETofset") == end)
            return strstr(last_line, "--") ? end : at;
    }
    return end;
}

static odp_status prepare_around(export_narrow *self, sqlite3_stmt *wide, const char *results, odp_error *err)
{
    sqlite3 *db = sqlite3_db_handle(wide);
    const char *text = sqlite3_sql(wide);
    const char *end = text + strlen(text);
    const char *limit = find_limit(text, end - (end[-1] == ';'));
    odp_buf sql = {0};
    odp_buf_puts(&sql, "WITH \"odp wide\"(c0");
    for (int i = 1; i < sqlite3_column_count(wide); i++) odp_buf_printf(&sql, ", c%d", i);
    odp_buf_puts(&sql, ") AS (");
    odp_buf_add(&sql, text, (size_t)(limit - text));
    /* SQLite keeps a SELECT with ORDER BY apart if the outermost one calls a function, so that one calls none. */
    odp_buf_printf(&sql, "\n) SELECT * FROM (SELECT %s FROM \"odp wide\") %s", results, limit);
    /* A table can only put its own function in the place of one that exists. Without it, preparing fails. */
    sqlite3_create_function(db, ODP_VTAB_ROW, 2, SQLITE_UTF8 | SQLITE_DIRECTONLY, NULL, tell_nothing, NULL, NULL);
    return try_prepare(db, &sql, &self->statement, err);
}

odp_status export_narrow_prepare(export_narrow *self, sqlite3_stmt *wide, odp_error *err)
{
    int count = sqlite3_column_count(wide);
    program code = {0};
    odp_buf results = {0};
    const instruction **reads = odp_alloc((size_t)count * sizeof(const instruction *));
    self->places = odp_alloc((size_t)count * sizeof *self->places);
    self->value_columns = odp_alloc((size_t)count * sizeof *self->value_columns);
    odp_status rc =
        reads && self->places && self->value_columns ? read_program(&code, wide, err) : odp_fail_memory(err);
    if (rc == ODP_OK) {
        find_reads(&code, wide, reads);
        choose_results(self, &code, reads, count, &results);
        rc = odp_buf_check(&results, err);
    }
    if (rc == ODP_OK && self->table_count) rc = prepare_around(self, wide, odp_buf_text(&results), err);
    odp_buf_free(&results);
    odp_free(code.items);
    odp_free(reads);
    return rc;
}

void export_narrow_listen(const export_narrow *self, int table, odp_row_listener *listener)
{
    char name[32];
    sqlite3_snprintf(sizeof name, name, LISTENER, table);
    sqlite3_bind_pointer(self->statement, sqlite3_bind_parameter_index(self->statement, name), listener, ODP_VTAB_ROW,
                         NULL);
}

void export_narrow_free(export_narrow *self)
{
    sqlite3_finalize(self->statement);
    odp_free(self->places);
    odp_free(self->value_columns);
    *self = (export_narrow){0};
}
