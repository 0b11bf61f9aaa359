/* row_filter.h - a --filter: SAP's selection ranges on one field. */
#pragma once

#include "core/schema.h"
#include "core/value.h"

typedef struct sync_range {
    odp_value low, high;
    bool has_low, has_high;
    bool excludes_low, excludes_high;
    bool is_prefix; /* text that starts with `low` */
} sync_range;

typedef struct sync_selection {
    const char *expression; /* as typed */
    int column;
    bool excludes;
    bool is_sent;
    sync_range *ranges;
    int range_count;
} sync_selection;

/* The field that an expression is about, copied to the arena. */
odp_status sync_selection_field(const char *expression, odp_arena *arena, const char **name, odp_error *err);
/* Borrows the expression. All else lies in the arena. */
odp_status sync_selection_parse(const char *expression, const odp_schema *schema, odp_arena *arena, sync_selection *out,
                                odp_error *err);
bool sync_selection_matches(const sync_selection *selection, const odp_value *value);
/* Appends one $filter term that lets through at least what all selections on this field match, and marks those used. */
void sync_selections_send(sync_selection *selections, int count, int column, const odp_field *field, odp_buf *filter);
