#include "table_writer.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Appends the column's definition, and returns its initial value as SQL. */
static const char *define_column(pool *memory, buffer *definitions, const char *name, const char *type)
{
    const char *size = type + 1;
    const char *declared = "VARCHAR";
    const char *initial = "''";
    if (*type == 'D') {
        buffer_format(definitions, "%s DATE TEXT, ", name);
        return "NULL";
    }
    if (*type == 'B') {
        buffer_format(definitions, "%s BYTE NOT NULL DEFAULT 0, ", name);
        return "0";
    }
    if (*type == 'N') {
        declared = "NUMC TEXT";
        initial = pool_format(memory, "'%.*c'", (int)strtol(size, NULL, 10), '0');
    }
    if (*type == 'P') {
        const char *scale = strchr(size, ',');
        declared = "DECIMAL TEXT";
        initial = scale ? pool_format(memory, "'0.%.*c'", (int)strtol(scale + 1, NULL, 10), '0') : "'0'";
    }
    buffer_format(definitions, "%s %s(%s) NOT NULL DEFAULT %s, ", name, declared, size, initial);
    return initial;
}

table_writer writer_open(database *db, const table_layout *layout)
{
    buffer definitions = {0};
    buffer names = {0};
    buffer values = {0};
    char *rest = NULL;
    char *fields = pool_copy(db->memory, layout->fields);
    for (char *name = strtok_r(fields, ":", &rest); name; name = strtok_r(NULL, ":", &rest)) {
        bool varies = *name == '*';
        name += varies;
        const char *initial = define_column(db->memory, &definitions, name, strtok_r(NULL, " ", &rest));
        if (!varies) continue;
        buffer_format(&values, "%scoalesce(:%s, %s)", names.size ? ", " : "", name, initial);
        buffer_format(&names, "%s%s", names.size ? ", " : "", name);
    }
    database_run(db, "CREATE TABLE %s (%sPRIMARY KEY (%s))", layout->table, pool_take(db->memory, &definitions),
                 layout->key);
    database_run(
        db, "INSERT INTO sim_sources (table_name, service, set_name, description, process) VALUES (%Q, %Q, %Q, %Q, %Q)",
        layout->table, layout->service, layout->set, layout->description, layout->process);
    sqlite3_stmt *insert = database_query(db, "INSERT INTO %s (%s) VALUES (%s)", layout->table,
                                          pool_take(db->memory, &names), pool_take(db->memory, &values));
    return (table_writer){db, layout->table, insert, layout->is_excerpt};
}

void writer_describe(table_writer *writer, const char *fields, const char *attribute, const char *value)
{
    char *rest = NULL;
    char *names = pool_copy(writer->db->memory, fields);
    for (char *name = strtok_r(names, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
        database_run(writer->db,
                     "INSERT INTO sim_fields (table_name, column_name, %s) VALUES (%Q, %Q, %Q) "
                     "ON CONFLICT DO UPDATE SET %s = %Q",
                     attribute, writer->table, name, value, attribute, value);
    }
}

void writer_label(table_writer *writer, const char *labels)
{
    char *rest = NULL;
    char *entries = pool_copy(writer->db->memory, labels);
    for (char *name = strtok_r(entries, "=", &rest); name; name = strtok_r(NULL, "=", &rest)) {
        writer_describe(writer, name, "label", strtok_r(NULL, "|", &rest));
    }
}

void writer_text(table_writer *writer, const char *parameter, const char *text)
{
    if (writer->db->error) return;
    int index = sqlite3_bind_parameter_index(writer->insert, parameter);
    assert(index > 0 || writer->is_excerpt);
    if (index > 0) sqlite3_bind_text(writer->insert, index, text, -1, SQLITE_TRANSIENT);
}

void writer_digits(table_writer *writer, const char *parameter, int width, long long number)
{
    char text[32];
    snprintf(text, sizeof text, "%0*lld", width, number);
    writer_text(writer, parameter, text);
}

void writer_cents(table_writer *writer, const char *parameter, long long cents)
{
    char text[32];
    snprintf(text, sizeof text, "%lld.%02lld", cents / 100, cents % 100);
    writer_text(writer, parameter, text);
}

void writer_date(table_writer *writer, const char *parameter, long long days_into_2026)
{
    const long long start_of_2026 = 1767225600;
    time_t moment = (time_t)(start_of_2026 + days_into_2026 * 86400);
    struct tm parts;
    char text[16];
    strftime(text, sizeof text, "%Y-%m-%d", gmtime_r(&moment, &parts));
    writer_text(writer, parameter, text);
}

void writer_end_row(table_writer *writer)
{
    if (writer->db->error) return;
    database_next(writer->db, writer->insert);
    sqlite3_reset(writer->insert);
    sqlite3_clear_bindings(writer->insert);
}

void writer_close(table_writer *writer)
{
    sqlite3_finalize(writer->insert);
}
