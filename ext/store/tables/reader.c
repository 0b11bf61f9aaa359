#include "store/tables/reader.h"

#include "store/tables/storage.h"

odp_status odp_reader_open(const odp_table *table, odp_stream **stream, odp_error *err)
{
    *stream = NULL;
    ODP_TRY(odp_table_require_rows(table, err));
    return odp_storage_of(table)->read(table, &table->schema, stream, err);
}
