#include "export/query/origins.h"

#include "export/query/state.h"
#include "store/format.h"
#include "store/history/past.h"
#include "store/shown_exchange.h"

typedef struct export_known_table {
    struct export_known_table *next;
    const char *database, *name;
    odp_table *table;
    int64_t sync;
    odp_schema then;
    odp_arena arena;
} known_table;

static odp_status load(sqlite3 *db, known_table *self, odp_error *err)
{
    bool is_temp = sqlite3_stricmp(self->database, "temp") == 0;
    int64_t number;
    self->sync = -1;
    if (is_temp || sqlite3_stricmp(self->database, EXPORT_PAST_DATABASE) == 0)
        ODP_TRY(odp_moment_sync(db, is_temp ? ODP_MOMENT_SHOWN : ODP_MOMENT_PAST, &self->sync, err));
    const char *home = self->sync < 0 ? self->database : "main";
    odp_status rc = odp_format_read(db, home, &number, err);
    if (rc != ODP_OK) return rc == ODP_ERROR ? ODP_OK : rc;
    rc = odp_table_load(db, home, self->name, &self->table, err);
    if (rc != ODP_OK) return rc == ODP_USAGE ? ODP_OK : rc; /* one of the user's own tables */
    if (self->sync < 0 || !self->table->first_sync || self->sync < self->table->first_sync) return ODP_OK;
    ODP_TRY(odp_past_step(self->table, self->sync, &number, err));
    return odp_past_fields(self->table, number, &self->then, err);
}

static odp_status find_known(export_origins *origins, const char *database, const char *name, known_table **found,
                             odp_error *err)
{
    for (*found = origins->known; *found; *found = (*found)->next)
        if (sqlite3_stricmp((*found)->name, name) == 0 && sqlite3_stricmp((*found)->database, database) == 0)
            return ODP_OK;
    known_table *self = odp_alloc(sizeof *self);
    if (!self) return odp_fail_memory(err);
    self->next = origins->known;
    origins->known = *found = self;
    self->database = odp_arena_text(&self->arena, database);
    self->name = odp_arena_text(&self->arena, name);
    return self->arena.failed ? odp_fail_memory(err) : load(origins->db, self, err);
}

odp_status export_origins_find(export_origins *origins, const char *database, const char *table, const char *column,
                               export_origin *origin, odp_error *err)
{
    known_table *known;
    *origin = (export_origin){0};
    if (!database || !table) return ODP_OK;
    ODP_TRY(find_known(origins, database, table, &known, err));
    *origin = (export_origin){known->database, known->table, known->sync, NULL};
    if (!known->table || !column) return ODP_OK;
    const odp_schema *schema = known->sync < 0 ? &known->table->schema : &known->then;
    int index = odp_schema_find(schema, column);
    if (index >= 0) origin->field = &schema->fields[index];
    return ODP_OK;
}

void export_origins_free(export_origins *origins)
{
    for (known_table *self; (self = origins->known); odp_free(self)) {
        origins->known = self->next;
        odp_table_free(self->table);
        odp_schema_free(&self->then);
        odp_arena_free(&self->arena);
    }
}
