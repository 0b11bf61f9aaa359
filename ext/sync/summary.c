#include "sync/summary.h"

#include "store/checksum.h"
#include "store/tables/raw.h"

/* ISO 4217's currencies with 0, 3 or 4 decimals, and those that SAP ships with none. */
#define ODD_CURRENCIES                                                                                          \
    "'BHD', 'BIF', 'CLF', 'CLP', 'COP', 'DJF', 'GNF', 'HUF', 'IDR', 'IQD', 'ISK', 'JOD', 'JPY', 'KMF', 'KRW', " \
    "'KWD', 'LYD', 'OMR', 'PYG', 'RWF', 'TND', 'TWD', 'UGX', 'UYW', 'VND', 'VUV', 'XAF', 'XOF', 'XPF'"

static bool holds_currency(const odp_schema *schema, const odp_field *field)
{
    if (field->type != ODP_TYPE_TEXT || strcmp(field->semantics, "unit-of-measure") == 0) return false;
    bool is_named = strcmp(field->semantics, "currency-code") == 0 || sqlite3_strlike("%WAER%", field->name, 0) == 0;
    for (int i = 0; !is_named && i < schema->count; i++) is_named = strcmp(schema->fields[i].unit, field->name) == 0;
    return is_named;
}

static odp_status find_odd_currencies(const odp_table *table, odp_names *found, odp_error *err)
{
    enum { MOST_FIELDS = 100 };
    odp_buf sql = {0};
    for (int i = 0, fields = 0; i < table->schema.count && fields < MOST_FIELDS; i++) {
        const odp_field *field = &table->schema.fields[i];
        if (holds_currency(&table->schema, field))
            odp_buf_sql(&sql, "%s SELECT DISTINCT \"%w\" FROM \"%w\" WHERE \"%w\" IN (" ODD_CURRENCIES ")",
                        fields++ ? " UNION" : "", field->name, table->name, field->name);
    }
    odp_status rc = odp_buf_check(&sql, err);
    if (rc == ODP_OK && sql.size) rc = odp_names_select(table->db, found, err, "%s ORDER BY 1", odp_buf_text(&sql));
    odp_buf_free(&sql);
    return rc;
}

odp_status sync_summary_make(const odp_table *table, sync_summary *summary, odp_error *err)
{
    ODP_TRY(odp_checksum_select(table->db, "rows", &summary->staged_rows, err,
                                "SELECT * FROM odp_loads WHERE table_id = %lld", (long long)table->id));
    ODP_TRY(odp_raw_count(table, &summary->raw_values, err));
    if (!table->first_sync) return ODP_OK;
    ODP_TRY(odp_table_require_rows(table, err));
    summary->bytes = odp_table_bytes(table);
    return find_odd_currencies(table, &summary->currencies, err);
}

void sync_summary_free(sync_summary *summary)
{
    odp_names_free(&summary->currencies);
}
