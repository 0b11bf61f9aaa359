/* table_writer.h - creates a generated table with its description, and fills it row by row. */
#ifndef SIM_TABLE_WRITER_H
#define SIM_TABLE_WRITER_H

#include "database.h"

typedef struct {
    const char *table, *service, *set, *description, *process;
    const char *key; /* column names, separated by commas */
    /* Entries such as `*BELNR:C10`, separated by blanks. The types are C (text), N (digits), D (date), B (byte) and P
     * (decimal, as in P13,2). Only fields with a star can be set; the others keep SAP's initial value. */
    const char *fields;
    bool is_excerpt; /* values for other fields are dropped */
} table_layout;

typedef struct {
    database *db;
    const char *table;
    sqlite3_stmt *insert;
    bool is_excerpt;
} table_writer;

table_writer writer_open(database *db, const table_layout *layout);
/* Sets one column of sim_fields for each of the blank-separated `fields`. */
void writer_describe(table_writer *writer, const char *fields, const char *attribute, const char *value);
/* Takes entries such as `BELNR=Document Number`, separated by bars. */
void writer_label(table_writer *writer, const char *labels);

/* `parameter` is a field's name after a colon. */
void writer_text(table_writer *writer, const char *parameter, const char *text);
void writer_digits(table_writer *writer, const char *parameter, int width, long long number);
void writer_cents(table_writer *writer, const char *parameter, long long cents);
void writer_date(table_writer *writer, const char *parameter, long long days_into_2026);
void writer_end_row(table_writer *writer);
void writer_close(table_writer *writer);

#endif
