/* contract.h - what a table's rows mean. A load resolves it from the settings and that day's $metadata, and stores it.
 * Deltas obey it, and it changes only as far as compatibility.h allows. */
#pragma once

#include "odata/metadata/source.h"
#include "sync/contract/amount_terms.h"
#include "sync/contract/row_filter.h"
#include "sync/contract/settings.h"

/* Whether SAP's key identifies a row. It need not: that is one reason for a key of the user's own. */
typedef enum odp_uniqueness {
    ODP_UNCHECKED,
    ODP_UNIQUE,
    ODP_REPEATED,
    ODP_NOT_STORED, /* rows from format 1 may lack it, or hold it inexactly; only a load mends that */
} odp_uniqueness;

/* Starts zeroed, and owns all that it points to. */
typedef struct odp_contract {
    odp_table_settings settings; /* that it was resolved from */
    odp_apply apply;
    odp_schema schema; /* the fields with their types, the row key, and in a sum table the measures */
    odp_texts sap_key; /* empty where SAP gives no real key */
    odp_uniqueness sap_key_is;
    const char *record_mode; /* the field's name, or NULL */
    bool lacks_marked_rows;  /* the load left out the rows that the record mode marks */
    bool marks_may_be_data;  /* it was only found by its name, and may have marked rows that SAP loaded or created */
    odp_amount_terms amounts;
    odp_row_filter *filters; /* those for all reads, then those for loads only */
    int filter_count;        /* of the first kind */
    int load_filter_end;
    const char *select, *filter; /* what SAP is asked with, or NULL */
    bool is_format_1;            /* it was read from a stored one that has no settings of its own */
    odp_arena arena;
} odp_contract;

/* The parts of a contract as a mirror has them. The layout, $select and $filter have columns of their own. */
typedef struct odp_stored_contract {
    const char *text; /* rows from format 1 have none, or one that has only their amounts' terms */
    const char *settings;
    const odp_schema *schema;
    const char *select, *filter;
} odp_stored_contract;

/* Fills a zeroed contract, to be freed even on failure. `source` stands in for what format 1 did not record. */
odp_status odp_contract_read(odp_contract *contract, const odp_stored_contract *stored, const odp_source *source,
                             odp_error *err);
/* Running out of memory shows in the arena. */
const char *odp_contract_write(const odp_contract *contract, odp_arena *arena);
void odp_contract_free(odp_contract *contract);

/* Opens a source as the settings have it read, and respells their parameters and options as the source has them, so
 * that equal ones compare equal. The settings then borrow from the source. */
odp_status odp_contract_open_source(odp_client *client, const char *name, odp_table_settings *settings,
                                    odp_source **source, odp_error *err);

/* For whoever fills one: copies the settings and SAP's key; parses the settings' filters for the schema. */
odp_status odp_contract_begin(odp_contract *contract, const odp_table_settings *settings, const odp_source *source,
                              odp_error *err);
odp_status odp_contract_parse_filters(odp_contract *contract, odp_error *err);

/* The record mode that the settings name, or NULL. */
const char *odp_named_record_mode(const odp_table_settings *settings);
/* The field of a source with delta that has a record mode's usual name and type, or NULL. */
const char *odp_usual_record_mode(const odp_source *source, const odp_schema *fields);
bool odp_could_be_record_mode(const odp_schema *schema, const char *name);

/* Whether SAP finds a row by this field: one of its key or, where it has no real key, of ours. */
bool odp_contract_identifies(const odp_contract *contract, const odp_field *field);
