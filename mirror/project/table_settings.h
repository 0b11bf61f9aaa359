/* table_settings.h - a table's entry in a project file, whose members are named like the options of `add`. */
#pragma once

#include "project/document.h"
#include "sync/contract/settings.h"

typedef struct project_table {
    const project_node *name;
    const project_node *entry;
    const project_node *source;
    odp_table_settings settings;
} project_table;

/* Fills a zeroed table. The entry may be the source alone. */
odp_status project_table_read(const project_node *name, const project_node *entry, odp_arena *arena,
                              project_table *table, odp_error *err);
/* Fails for a setting such as BUKRS=:company, which would look for that very text. */
odp_status project_table_refuse_parameters(const project_table *table, const project_node *parameters, odp_error *err);
/* The part of the table's entry that an error of the engine's is about, or else its name. */
const project_node *project_table_place_of(const project_table *table, const odp_error *err);
odp_status project_system_check(const project_node *name, odp_error *err);
