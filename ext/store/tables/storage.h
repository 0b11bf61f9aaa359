/* storage.h - what each way of storing rows provides. Others go through reader.h and writer.h. */
#pragma once

#include "core/batch.h"
#include "store/tables/table.h"

typedef struct odp_editor odp_editor;

typedef struct odp_storage {
    odp_status (*create)(const odp_table *table, odp_error *err);
    /* `schema` is the table's fields, or those that it had before some were added. */
    odp_status (*read)(const odp_table *table, const odp_schema *schema, odp_stream **stream, odp_error *err);

    /* These do for the rows what their namesakes in writer.h say. After `edit`, `close` is due even if it failed. */
    odp_status (*edit)(const odp_table *table, odp_editor **editor, odp_error *err);
    odp_status (*find)(odp_editor *editor, odp_row key, odp_row *found, odp_error *err);
    odp_status (*change)(odp_editor *editor, odp_row before, odp_row after, odp_error *err);
    odp_status (*append)(odp_editor *editor, const odp_batch *batch, odp_error *err);
    odp_status (*finish)(odp_editor *editor, odp_error *err);
    void (*close)(odp_editor *editor);
} odp_storage;

extern const odp_storage odp_plain_storage;
extern const odp_storage odp_compressed_storage;

static inline const odp_storage *odp_storage_of(const odp_table *table)
{
    return odp_table_is_plain(table) ? &odp_plain_storage : &odp_compressed_storage;
}

/* Names the index and the triggers of a plain table after its new name. */
odp_status odp_plain_rename_parts(const odp_table *table, const char *old_name, odp_error *err);

/* What a write from SQL is told. */
#define ODP_READ_ONLY_MESSAGE \
    "this table mirrors SAP, so only odp-mirror changes it; to edit rows, copy them to a table of your own"
