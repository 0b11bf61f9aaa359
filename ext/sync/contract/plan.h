/* plan.h - all that follows from a source, the settings and the stored fields: what to ask SAP for, and how to read it.
 */
#pragma once

#include "sync/contract/fields.h"
#include "sync/contract/row_filter.h"
#include "sync/contract/structure.h"

typedef enum sync_purpose {
    SYNC_FOR_DELTA,  /* the stored rows stay */
    SYNC_FOR_LOAD,   /* all rows are read afresh */
    SYNC_FOR_CHOICE, /* the stored rows stay, and the user has changed the settings */
} sync_purpose;

typedef struct sync_plan {
    const odp_source *source;
    json_t *settings;
    sync_apply apply;
    odp_schema schema;        /* the table's fields */
    odp_schema wire;          /* the same, followed by the ODQ_ pair unless the table keeps it */
    sync_structure structure; /* how `schema` differs from the stored fields */
    int mode_column, counter_column, record_mode_column, arrival_column; /* in `wire`, or -1 */
    sync_selection *selections;                                          /* --filter, then --load-filter */
    int filter_count;
    int selection_count;
    const char *select; /* $select and $filter, or NULL */
    const char *filter;
    int64_t page_size;
    odp_arena arena;
} sync_plan;

/* Fills a zeroed plan, to be freed even on failure. Borrows the source. `stored` is NULL for a table with no rows yet.
 */
odp_status sync_plan_make(sync_plan *plan, const odp_source *source, const char *settings, const odp_schema *stored,
                          sync_purpose purpose, odp_error *err);
void sync_plan_free(sync_plan *plan);

/* Loads of these read setup tables, which are only as fresh as their last filling. */
bool sync_reads_setup_tables(const odp_source *source);
/* Fails if the stored rows do not fit the plan's fields. */
odp_status sync_plan_refuse_conflicts(sync_plan *plan, odp_error *err);
/* Whether SAP finds a row by this field: one of its key or, where it has no true key, of ours. */
bool sync_is_identifying(const odp_source *source, const odp_field *field);
