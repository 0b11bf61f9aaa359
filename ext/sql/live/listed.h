/* listed.h - a stream of rows that are made one by one from a list in memory. */
#pragma once

#include "core/batch.h"
#include "core/schema.h"

typedef struct odp_listed_column {
    const char *name;
    odp_type type;
} odp_listed_column;

typedef struct odp_list {
    const odp_listed_column *columns;
    int column_count;
    int row_count;
    void *items;
    /* Sets each cell of a row, or returns false to leave the row out. It may set `failed` in the batch's arena. */
    bool (*fill)(void *items, int index, odp_batch *batch);
    void (*release)(void *items); /* or NULL */
} odp_list;

/* The stream owns the items, and releases them also if it cannot be opened. */
odp_status odp_list_open(const odp_list *list, odp_stream **stream, odp_error *err);
/* Sets a cell to a text; NULL and the empty text become NULL. */
void odp_list_set_text(odp_batch *batch, int column, const char *text);
void odp_list_set(odp_batch *batch, int column, odp_value value);
