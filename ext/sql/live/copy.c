#include "sql/live/copy.h"

#include "odata/read/page.h"
#include "sql/modules/modules.h"
#include "store/scan/scan.h"
#include "store/tables/storage.h"

enum { PART_OF_ALLOWANCE = 4 }; /* each mention of a live table may have a copy */

struct odp_live_copy {
    odp_table table; /* the snapshot's fields, then the order of arrival as the key: SAP's need not be unique */
    odp_scanned scanned;
    odp_scan scan;
    odp_value cell;
    odp_spelling spelling;
    odp_batch *row;
};

static odp_status define(odp_live_copy *copy, const odp_schema *fields, odp_error *err)
{
    odp_schema *schema = &copy->table.schema;
    for (int i = 0; i < fields->count; i++) {
        odp_field field = fields->fields[i];
        field.key = 0;
        ODP_TRY(odp_schema_add(schema, &field, err));
    }
    odp_field arrival = {.name = "arrival", .edm = ODP_EDM_INT64, .type = ODP_TYPE_INTEGER, .key = 1};
    arrival.slot = fields->count;
    ODP_TRY(odp_schema_add(schema, &arrival, err));
    copy->row = odp_batch_new(fields->count);
    copy->scanned.cache.allowance = odp_allowance_new(PART_OF_ALLOWANCE);
    return copy->row && copy->scanned.cache.allowance ? odp_schema_index_keys(schema, err) : odp_fail_memory(err);
}

/* A search would pass over a value that does not parse, as if it were NULL. In other columns it fails when read. */
static odp_status check_searched_cells(const odp_terms *terms, const odp_schema *schema, odp_row row, odp_error *err)
{
    for (int i = 0; i < terms->count; i++) ODP_TRY(odp_page_check_cell(schema, row, terms->items[i].column, err));
    return ODP_OK;
}

static odp_status number_rows(odp_live_copy *copy, const odp_schema *schema, const odp_batch *batch,
                              odp_batch *numbered, odp_error *err)
{
    odp_batch_clear(numbered);
    for (odp_row row = {batch, 0}; row.index < batch->row_count; row.index++) {
        ODP_TRY(check_searched_cells(&copy->scan.terms, schema, row, err));
        for (int column = 0; column < schema->count; column++) {
            const odp_value *cell = odp_row_cell(row, column);
            if (cell->kind == ODP_ABSENT) return odp_page_check_cell(schema, row, column, err);
            odp_batch_set(numbered, column, cell);
        }
        odp_value arrival = odp_int(copy->table.rows++);
        odp_batch_set(numbered, schema->count, &arrival);
        odp_batch_end_row(numbered, ODP_OP_PUT);
    }
    return odp_batch_seal(numbered, err);
}

static odp_status append_all(odp_live_copy *copy, odp_stream *rows, odp_editor *editor, odp_batch *numbered,
                             odp_error *err)
{
    for (const odp_batch *batch;;) {
        ODP_TRY(rows->next(rows, &batch, err));
        if (!batch) return odp_compressed_storage.finish(editor, err);
        ODP_TRY(number_rows(copy, rows->schema, batch, numbered, err));
        ODP_TRY(odp_compressed_storage.append(editor, numbered, err));
    }
}

static odp_status fill(odp_live_copy *copy, odp_stream *rows, odp_error *err)
{
    odp_table *table = &copy->table;
    ODP_TRY(define(copy, rows->schema, err));
    ODP_TRY(odp_db_open_scratch(&table->db, err));
    copy->scanned.hasher.db = table->db;
    ODP_TRY(odp_db_exec(table->db, err, "BEGIN"));
    ODP_TRY(odp_store_create_shadows(table, err));
    odp_editor *editor;
    odp_batch *numbered = odp_batch_new(table->schema.count);
    odp_status rc = odp_compressed_storage.edit(table, &editor, err);
    if (rc == ODP_OK) rc = numbered ? append_all(copy, rows, editor, numbered, err) : odp_fail_memory(err);
    odp_compressed_storage.close(editor);
    odp_batch_free(numbered);
    return rc == ODP_OK ? odp_db_exec(table->db, err, "COMMIT") : rc;
}

odp_status odp_live_copy_make(odp_stream *rows, const odp_terms *terms, odp_live_copy **copy, odp_error *err)
{
    *copy = NULL;
    odp_live_copy *made = odp_alloc(sizeof *made);
    if (!made) return odp_fail_memory(err);
    made->table.database = "main";
    made->table.name = "copy";
    made->scanned.cache.fetcher.table = &made->table;
    made->scan.scanned = &made->scanned;
    made->scan.terms = *terms;
    made->scan.terms.arena = (odp_arena){0}; /* each search binds them anew */
    odp_status rc = fill(made, rows, err);
    if (rc == ODP_OK)
        *copy = made;
    else
        odp_live_copy_free(made);
    return rc;
}

void odp_live_copy_free(odp_live_copy *copy)
{
    if (!copy) return;
    odp_scan_free(&copy->scan);
    odp_scanned_free(&copy->scanned);
    odp_allowance_release(copy->scanned.cache.allowance);
    sqlite3_close(copy->table.db);
    odp_schema_free(&copy->table.schema);
    odp_batch_free(copy->row);
    odp_free(copy);
}

odp_status odp_live_copy_search(odp_live_copy *copy, sqlite3_value **arguments, bool *has_row, odp_error *err)
{
    ODP_TRY(odp_scan_start(&copy->scan, 1, arguments, err));
    *has_row = odp_scan_has_row(&copy->scan);
    return ODP_OK;
}

odp_status odp_live_copy_next(odp_live_copy *copy, bool *has_row, odp_error *err)
{
    if (!odp_scan_step(&copy->scan)) ODP_TRY(odp_scan_fetch(&copy->scan, err));
    *has_row = odp_scan_has_row(&copy->scan);
    return ODP_OK;
}

odp_status odp_live_copy_cell(odp_live_copy *copy, int column, const odp_value **cell, odp_error *err)
{
    *cell = &copy->cell;
    if (odp_scan_cell(&copy->scan, column, &copy->cell, &copy->spelling)) return ODP_OK;
    return odp_scan_load(&copy->scan, column, &copy->cell, &copy->spelling, err);
}

odp_status odp_live_copy_row(odp_live_copy *copy, odp_row *row, odp_error *err)
{
    odp_batch_clear(copy->row);
    for (int column = 0; column < copy->row->column_count; column++) {
        const odp_value *cell;
        ODP_TRY(odp_live_copy_cell(copy, column, &cell, err));
        odp_batch_set(copy->row, column, cell);
    }
    odp_batch_end_row(copy->row, ODP_OP_PUT);
    *row = (odp_row){copy->row, 0};
    return odp_batch_seal(copy->row, err);
}
