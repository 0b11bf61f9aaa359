/* sap_key.h - looks at a table by SAP's key, where that is not the key that its rows are stored by. */
#pragma once

#include "store/tables/table.h"
#include "sync/apply/classify.h"

/* Whether the table holds SAP's key, and it has been found to identify a row. */
static inline bool odp_sap_key_identifies(const odp_plan *plan)
{
    return plan->sap_key.count && plan->contract.sap_key_is == ODP_UNIQUE;
}

/* Reads only the two keys, the marks and perhaps the amounts. Start with `cancel` set and the rest zeroed. */
typedef struct odp_narrow_reader {
    const odp_cancel *cancel;
    odp_schema schema;
    odp_columns sap_key, amounts;
    int mode_column, counter_column, record_mode_column;
    odp_stream *rows;
} odp_narrow_reader;

/* The plan must be one that the table's rows fit. Closing is due even if opening fails. */
odp_status odp_narrow_reader_open(odp_narrow_reader *reader, const odp_table *table, const odp_plan *plan,
                                  bool with_amounts, odp_error *err);
/* As odp_stream_step. */
odp_status odp_narrow_reader_step(odp_narrow_reader *reader, odp_row *row, odp_error *err);
odp_marks odp_narrow_reader_marks(const odp_narrow_reader *reader, odp_row row);
void odp_narrow_reader_close(odp_narrow_reader *reader);

/* Whether two rows share SAP's key with no delete between them; with `needs_other_amounts`, two whose amounts differ.
 */
odp_status odp_sap_key_repeats(const odp_table *table, const odp_plan *plan, bool needs_other_amounts,
                               const odp_cancel *cancel, bool *repeats, odp_error *err);
