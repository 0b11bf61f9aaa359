#include "page.h"

#include "marks.h"
#include "queue.h"
#include "random.h"
#include "spelling.h"

#include <string.h>

/* A scattered load keeps short runs of stored rows together, which spares the disk on large sources. */
enum { SCATTERED_RUNS = 4096, NO_COLUMN = -1 };

typedef struct {
    const field *field;
    int column;
    const char *lead; /* everything between the previous value and this one */
    size_t lead_bytes;
} slot;

struct page {
    request *call;
    const source *from;
    spelling style;
    marking marking;
    sqlite3_stmt *row;
    long long row_number; /* of `row`, from 1 */
    char row_id[24];      /* the same, for a generated key */
    marks marks;          /* of `row` */
    long long position, end_position, rows_before;
    long long run_rows;
    permutation runs;
    bool in_stored_order, with_metadata, deletes_keys_only, deletes_as_tombstones, has_rows;
    slot *values, *keys;
    int value_count, key_count;
    const char *address, *type, *row_end, *page_end;
    buffer uri;
};

static int column_of(const page *rows, const field *wanted)
{
    for (int i = 1; wanted->origin == FROM_COLUMN && i < sqlite3_column_count(rows->row); i++) {
        if (text_is(sqlite3_column_name(rows->row, i), wanted->column)) return i;
    }
    return NO_COLUMN;
}

static void choose_slots(page *rows, const char *selection)
{
    const source *from = rows->from;
    rows->values = pool_alloc(&rows->call->memory, (size_t)from->field_count * sizeof(slot));
    rows->keys = pool_alloc(&rows->call->memory, (size_t)from->field_count * sizeof(slot));
    for (int i = 0; i < from->field_count; i++) {
        slot each = {.field = &from->fields[i], .column = column_of(rows, &from->fields[i])};
        if (each.field->origin == FROM_COLUMN && each.column == NO_COLUMN) continue;
        if (each.field->in_key) rows->keys[rows->key_count++] = each;
        if (field_is_selected(each.field, selection)) rows->values[rows->value_count++] = each;
    }
}

static void shuffle_slots(page *rows, uint64_t seed)
{
    for (int i = rows->value_count - 1; i > 0; i--) {
        long long other = random_below(&seed, i + 1);
        slot moved = rows->values[i];
        rows->values[i] = rows->values[other];
        rows->values[other] = moved;
    }
}

static void gather_complex_members(page *rows)
{
    for (int i = 0; i + 1 < rows->value_count; i++) {
        const char *parent = rows->values[i].field->complex;
        for (int later = i + 1; parent && later < rows->value_count; later++) {
            slot member = rows->values[later];
            if (!text_is(member.field->complex, parent)) continue;
            memmove(&rows->values[i + 2], &rows->values[i + 1], (size_t)(later - i - 1) * sizeof(slot));
            rows->values[i + 1] = member;
            break;
        }
    }
}

static void write_leads(page *rows)
{
    bool spaced = switch_is(&rows->call->settings, "white_space", "on");
    const char *open_complex = NULL;
    for (int i = 0; i < rows->value_count; i++) {
        slot *each = &rows->values[i];
        const char *parent = each->field->complex;
        bool continues = parent && text_is(open_complex, parent);
        buffer lead = {0};
        if (open_complex && !continues) buffer_add(&lead, "}");
        if (i > 0 || rows->with_metadata) buffer_add(&lead, spaced ? " ,\r\n\t" : ",");
        if (parent && !continues) {
            buffer_format(&lead, "\"%s\":{\"__metadata\":{\"type\":\"%s_%s\"},", parent, rows->type, parent);
        }
        spell_string(&lead, &(spelling){0}, each->field->name, strlen(each->field->name));
        buffer_add(&lead, spaced ? " : " : ":");
        each->lead_bytes = lead.size;
        each->lead = pool_take(&rows->call->memory, &lead);
        open_complex = parent;
    }
    rows->row_end = pool_format(&rows->call->memory, "%s%s", open_complex ? "}" : "", spaced ? "\n}\n" : "}");
}

static void write_envelope(page *rows, page_envelope envelope)
{
    request *call = rows->call;
    const char *link = envelope.link;
    buffer pair = {0};
    if (link) {
        buffer_format(&pair, "\"%s\":", envelope.link_member);
        spell_string(&pair, &(spelling){0}, link, strlen(link));
    }
    const char *link_pair = pool_take(&call->memory, &pair);
    bool link_first = switch_is(&call->settings, "link_position", "first");
    buffer_add(&call->body, "{\"d\":{");
    if (envelope.count != NO_COUNT) buffer_format(&call->body, "\"__count\":\"%lld\",", envelope.count);
    if (link && link_first) buffer_format(&call->body, "%s,", link_pair);
    buffer_add(&call->body, "\"results\":[");
    rows->page_end = link && !link_first ? pool_format(&call->memory, "],%s}}", link_pair) : "]}}";
}

page *page_open(request *call, const source *from, const extraction *of, page_span span, page_envelope envelope)
{
    const switches *settings = &call->settings;
    page *rows = pool_alloc(&call->memory, sizeof *rows);
    *rows = (page){
        .call = call,
        .from = from,
        .style = spelling_from(settings),
        .marking = marking_from(settings, from),
        .position = span.first_row,
        .end_position = span.first_row + span.row_count,
        .rows_before = span.rows_before,
        .run_rows = text_is(of->row_order, "scattered") ? 1 + of->row_count / SCATTERED_RUNS : 1,
        .in_stored_order = text_is(of->row_order, "stored"),
        .with_metadata = switch_is(settings, "row_metadata", "on"),
        .deletes_keys_only = switch_is(settings, "deletes", "keys_only"),
        .deletes_as_tombstones = switch_is(settings, "deletes", "tombstone"),
        .address = pool_format(&call->memory, "%s%s/%s(", request_origin(call), call->root, from->set),
        .type = pool_format(&call->memory, "%s.%s", from->service, from->set),
    };
    rows->runs = permutation_of(of->row_count / rows->run_rows);
    database_run(&call->db, "BEGIN"); /* or each seek would lock the file anew */
    rows->row = database_query(&call->db, "SELECT * FROM pages.sim_rows WHERE _rowid_ >= ?");
    choose_slots(rows, of->selection);
    if (switch_is(settings, "field_order", "shuffled")) shuffle_slots(rows, (uint64_t)(of->id * 1000 + span.number));
    gather_complex_members(rows);
    write_leads(rows);
    write_envelope(rows, envelope);
    return rows;
}

static bool seek_next_row(page *rows)
{
    long long wanted = rows->position++;
    long long run = wanted / rows->run_rows;
    if (!rows->in_stored_order && run < rows->runs.count) {
        wanted = permutation_at(rows->runs, run) * rows->run_rows + wanted % rows->run_rows;
    }
    if (!rows->has_rows || wanted != rows->row_number) {
        sqlite3_reset(rows->row);
        sqlite3_bind_int64(rows->row, 1, wanted + 1);
    }
    rows->row_number = wanted + 1;
    snprintf(rows->row_id, sizeof rows->row_id, "%lld", rows->rows_before + rows->row_number);
    return database_next(&rows->call->db, rows->row);
}

/* The value of a field that the queue fills in, or NULL for one that comes from the source. */
static const char *supplied_text(const page *rows, const field *of)
{
    if (of->origin == FROM_COLUMN) return of->is_record_mode ? rows->marks.record_mode : NULL;
    if (of->origin == FROM_ROW_NUMBER) return rows->row_id;
    return of->origin == FROM_CHANGE_MODE ? rows->marks.change_mode : rows->marks.counter;
}

static void write_metadata(page *rows, buffer *out)
{
    buffer *uri = &rows->uri;
    uri->size = 0;
    buffer_add(uri, rows->address);
    for (int i = 0; i < rows->key_count; i++) {
        const slot *key = &rows->keys[i];
        const char *text = supplied_text(rows, key->field);
        /* Reading a blob as text would turn it into text for the value that follows. */
        if (!text && key->field->type != EDM_BINARY) text = (const char *)sqlite3_column_text(rows->row, key->column);
        const char *quote = key->field->type < EDM_BYTE ? "'" : "";
        if (i > 0) buffer_add(uri, ",");
        if (rows->key_count > 1) {
            buffer_add_percent_encoded(uri, key->field->name);
            buffer_add(uri, "=");
        }
        buffer_add(uri, quote);
        buffer_add_percent_encoded(uri, text ? text : "");
        buffer_add(uri, quote);
    }
    buffer_add(out, "\"__metadata\":{\"id\":\"");
    buffer_append(out, uri->data, uri->size);
    buffer_add(out, ")\",\"uri\":\"");
    buffer_append(out, uri->data, uri->size);
    buffer_add(out, ")\",\"type\":\"");
    buffer_add(out, rows->type);
    buffer_add(out, "\"}");
}

static void write_values(page *rows, buffer *out, bool keys_only)
{
    for (int i = 0; i < rows->value_count; i++) {
        const slot *each = &rows->values[i];
        const char *supplied = supplied_text(rows, each->field);
        buffer_append(out, each->lead, each->lead_bytes);
        if (supplied)
            spell_text(out, &rows->style, each->field, supplied);
        else if (keys_only && !each->field->identifies)
            spell_initial(out, &rows->style, each->field);
        else
            spell_value(out, &rows->style, each->field, sqlite3_column_value(rows->row, each->column));
    }
}

static void write_row(page *rows, buffer *out)
{
    char kind = (char)*sqlite3_column_text(rows->row, 0);
    bool is_deletion = kind == ROW_DELETE || kind == ROW_REVERSE;
    rows->marks = marks_of(&rows->marking, kind);
    buffer_add(out, rows->has_rows ? ",{" : "{");
    rows->has_rows = true;
    if (is_deletion && rows->deletes_as_tombstones) {
        write_metadata(rows, out);
        buffer_add(out, ",\"__deleted\":true}");
        return;
    }
    if (rows->with_metadata) write_metadata(rows, out);
    write_values(rows, out, is_deletion && rows->deletes_keys_only);
    buffer_add(out, rows->row_end);
}

bool page_continue(page *rows, size_t wanted_bytes)
{
    buffer *out = &rows->call->body;
    while (rows->position < rows->end_position) {
        if (out->size >= wanted_bytes) return true;
        if (!seek_next_row(rows)) return false;
        write_row(rows, out);
    }
    buffer_add(out, rows->page_end);
    return false;
}

void page_close(page *rows)
{
    if (!rows) return;
    sqlite3_finalize(rows->row);
    buffer_free(&rows->uri);
}
