#include "queue.h"

/* A natural join compares its columns in one expression, and SQLite limits those to a depth of 1,000. */
enum { MAX_DROPPABLE_COLUMNS = 900 };

typedef bool field_test(const field *candidate);

static bool is_column(const field *candidate)
{
    return candidate->origin == FROM_COLUMN;
}

static bool is_in_primary_key(const field *candidate)
{
    return candidate->in_primary_key;
}

static bool is_identifying(const field *candidate)
{
    return candidate->identifies;
}

static bool is_dimension(const field *candidate)
{
    return is_column(candidate) && !candidate->summable;
}

/* Empty when no field passes. */
static const char *column_list(pool *memory, const source *from, field_test *passes, const char *qualifier)
{
    buffer list = {0};
    for (int i = 0; i < from->field_count; i++) {
        if (!passes(&from->fields[i])) continue;
        buffer_format(&list, "%s%s\"%w\"", list.size ? ", " : "", qualifier, from->fields[i].column);
    }
    return pool_take(memory, &list);
}

static const char *queue_name(pool *memory, const source *from)
{
    return pool_format(memory, "\"sim_queue_%w\"", from->table);
}

/* Matches the table, known as `t`, with the row that `other` qualifies. */
static const char *same_primary_key(pool *memory, const source *from, const char *other)
{
    const char *key = column_list(memory, from, is_in_primary_key, "t.");
    return *key ? pool_format(memory, "(%s) = (%s)", key, column_list(memory, from, is_in_primary_key, other)) : "0";
}

static const char *same_row(pool *memory, const source *from, const char *other)
{
    return from->has_rowid ? pool_format(memory, "t._rowid_ = %s_rowid_", other)
                           : same_primary_key(memory, from, other);
}

/* A trigger that named old.X would make DROP COLUMN X fail. So images are read from the table, joined with an empty
 * twin in which the name of a dropped column still resolves. */
static const char *copy_image(pool *memory, const source *from, const char *operation, const char *match)
{
    const char *columns = column_list(memory, from, is_column, "");
    return pool_format(memory,
                       "INSERT INTO %s (sim_op, sim_row, %s) SELECT %s, %s, %s "
                       "FROM \"%w\" AS t NATURAL LEFT JOIN \"sim_twin_%w\" WHERE %s;",
                       queue_name(memory, from), columns, operation, from->has_rowid ? "t._rowid_" : "NULL", columns,
                       from->table, from->table, match);
}

static void create_trigger(database *db, const source *from, const char *event, const char *body)
{
    database_run(db, "DROP TRIGGER IF EXISTS \"sim %s %w\"; CREATE TRIGGER \"sim %s %w\" %s ON \"%w\" BEGIN %s END",
                 event, from->table, event, from->table, event, from->table, body);
}

/* A before-image is written before it is known whether the statement will change the row (OR IGNORE may not). One that
 * no after-image followed is therefore removed by the next change, and never counts as the end of the queue.
 * BEFORE INSERT is there for REPLACE, which deletes without firing a trigger. */
static void create_triggers(database *db, const source *from)
{
    pool *memory = db->memory;
    const char *queue = queue_name(memory, from);
    const char *pending = pool_format(memory, "sim_seq = (SELECT max(sim_seq) FROM %s) AND sim_op = 'B'", queue);
    const char *forget = pool_format(memory, "DELETE FROM %s WHERE %s;", queue, pending);
    const char *operation = pool_format(memory, "iif(EXISTS (SELECT 1 FROM %s WHERE %s), 'U', 'I')", queue, pending);
    const char *replaced = copy_image(memory, from, "'B'", same_primary_key(memory, from, "new."));
    const char *before = copy_image(memory, from, "'B'", same_row(memory, from, "old."));
    const char *deleted = copy_image(memory, from, "'D'", same_row(memory, from, "old."));
    const char *after = copy_image(memory, from, operation, same_row(memory, from, "new."));
    create_trigger(db, from, "BEFORE INSERT", pool_format(memory, "%s %s", forget, replaced));
    create_trigger(db, from, "BEFORE UPDATE", pool_format(memory, "%s %s", forget, before));
    create_trigger(db, from, "BEFORE DELETE", pool_format(memory, "%s %s", forget, deleted));
    create_trigger(db, from, "AFTER INSERT", after);
    create_trigger(db, from, "AFTER UPDATE", after);
}

static void create_twin(database *db, const source *from)
{
    buffer columns = {0};
    for (int i = 0; i < from->field_count; i++) {
        if (from->field_count - i > MAX_DROPPABLE_COLUMNS || !is_column(&from->fields[i])) continue;
        buffer_format(&columns, ", \"%w\"", from->fields[i].column);
    }
    database_run(db, "DROP TABLE IF EXISTS \"sim_twin_%w\"; CREATE TABLE \"sim_twin_%w\" (sim_unused%s)", from->table,
                 from->table, pool_take(db->memory, &columns));
}

/* Changes made since ADD COLUMN were queued without the new column, so their after-images take it from the table. */
static void add_new_columns(database *db, const source *from)
{
    const char *queue = queue_name(db->memory, from);
    const char *match = from->has_rowid ? "t._rowid_ = q.sim_row" : same_primary_key(db->memory, from, "q.");
    sqlite3_stmt *missing = database_query(db,
                                           "SELECT name COLLATE NOCASE FROM pragma_table_xinfo(%Q) "
                                           "EXCEPT SELECT name FROM pragma_table_info('sim_queue_%q')",
                                           from->table, from->table);
    buffer statements = {0};
    while (database_next(db, missing)) {
        const char *column = database_column(db, missing, 0);
        buffer_format(
            &statements,
            "ALTER TABLE %s ADD COLUMN \"%w\";"
            "UPDATE %s AS q SET \"%w\" = (SELECT t.\"%w\" FROM \"%w\" AS t WHERE %s) WHERE sim_op IN ('I', 'U');",
            queue, column, queue, column, column, from->table, match);
    }
    sqlite3_finalize(missing);
    database_run(db, "%s", pool_take(db->memory, &statements));
}

void queue_prepare(database *db, const source *from)
{
    const char *columns = column_list(db->memory, from, is_column, "");
    if (database_integer(db,
                         "SELECT instr(sql, '(sim_op, sim_row, %q)') FROM sqlite_schema "
                         "WHERE name = 'sim AFTER UPDATE %q' AND tbl_name = %Q",
                         columns, from->table, from->table)) {
        return;
    }
    database_run(db,
                 "BEGIN IMMEDIATE; CREATE TABLE IF NOT EXISTS %s (sim_seq INTEGER PRIMARY KEY, sim_op, sim_row, %s)",
                 queue_name(db->memory, from), columns);
    create_twin(db, from);
    create_triggers(db, from);
    add_new_columns(db, from);
    database_run(db, "COMMIT");
}

bool queue_exists(database *db, const source *from)
{
    return database_integer(db, "SELECT 1 FROM sqlite_schema WHERE name = 'sim_queue_%q'", from->table);
}

long long queue_end(database *db, const source *from)
{
    return database_integer(db, "SELECT sim_seq FROM %s WHERE sim_op <> 'B' ORDER BY sim_seq DESC LIMIT 1",
                            queue_name(db->memory, from));
}

/* Key columns are needed even when they are not selected: each row's address shows them. */
static bool is_extracted(const field *candidate, const char *selection)
{
    return is_column(candidate) && (candidate->in_key || field_is_selected(candidate, selection));
}

const char *queue_select_current(pool *memory, const source *from, char kind, const char *selection,
                                 const char *condition)
{
    buffer sql = {0};
    buffer_format(&sql, "SELECT '%c' AS sim_kind", kind);
    for (int i = 0; i < from->field_count; i++) {
        const field *each = &from->fields[i];
        if (is_extracted(each, selection)) buffer_format(&sql, ", %s AS \"%w\"", each->sent, each->column);
    }
    buffer_format(&sql, " FROM main.\"%w\" WHERE %s", from->table, condition);
    return pool_take(memory, &sql);
}

/* SQL that asks something about the other image of the same update, known as `o`. */
static const char *other_image(pool *memory, const source *from, const char *result, const char *condition)
{
    return pool_format(memory,
                       "(SELECT %s FROM %s AS o WHERE o.sim_seq = q.sim_seq + iif(q.sim_op = 'B', 1, -1) AND %s)",
                       result, queue_name(memory, from), condition);
}

static const char *update_keeps(pool *memory, const source *from, field_test *part)
{
    const char *ours = column_list(memory, from, part, "q.");
    if (!*ours) return "1";
    const char *same = pool_format(memory, "(%s) IS (%s)", ours, column_list(memory, from, part, "o."));
    return other_image(memory, from, same, "1");
}

static void add_change_column(buffer *sql, pool *memory, const source *from, const field *each, const char *same_group)
{
    const char *value = each->sent;
    if (!each->summable || from->process < PROCESS_ABR) {
        buffer_format(sql, ", %s AS \"%w\"", value, each->column);
        return;
    }
    buffer_format(sql, ", CASE WHEN sim_op IN ('B', 'D') THEN sim_subtract(NULL, %s)", value);
    if (same_group) {
        buffer_format(sql, " WHEN sim_op = 'U' AND %s THEN sim_subtract(%s, %s)", same_group, value,
                      other_image(memory, from, value, "1"));
    }
    buffer_format(sql, " ELSE %s END AS \"%w\"", value, each->column);
}

const char *queue_select_changes(pool *memory, const source *from, const queue_range *range)
{
    const char *kind = "iif(sim_op = 'D', 'R', sim_op)";
    const char *sent = "1";
    const char *same_group = NULL;
    if (from->process == PROCESS_AFTER_IMAGES) {
        sent = "sim_op IN ('I', 'U')";
    } else if (from->process == PROCESS_CDC) {
        bool has_key = *column_list(memory, from, is_identifying, "");
        const char *same_key = update_keeps(memory, from, has_key ? is_identifying : is_column);
        const char *stays = other_image(memory, from, "1", range->delete_leaving_rows ? range->condition : "1");
        kind = pool_format(memory, "CASE sim_op WHEN 'B' THEN 'D' WHEN 'U' THEN iif(%s, 'U', 'I') ELSE sim_op END",
                           same_key);
        sent = pool_format(memory, "sim_op <> 'B' OR NOT %s OR NOT EXISTS %s", same_key, stays);
    } else if (from->process != PROCESS_ABR) {
        same_group = update_keeps(memory, from, is_dimension);
        kind = "'A'";
        sent = pool_format(memory, "sim_op <> 'B' OR NOT %s", same_group);
    }
    buffer sql = {0};
    buffer_format(&sql, "SELECT %s AS sim_kind", kind);
    for (int i = 0; i < from->field_count; i++) {
        const field *each = &from->fields[i];
        if (is_extracted(each, range->selection)) add_change_column(&sql, memory, from, each, same_group);
    }
    buffer_format(&sql, " FROM %s AS q WHERE sim_seq > %lld AND sim_seq <= %lld AND (%s) AND %s ORDER BY sim_seq",
                  queue_name(memory, from), range->after, range->through, sent, range->condition);
    return pool_take(memory, &sql);
}
