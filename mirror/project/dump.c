#include "project/dump.h"

#include <yaml.h>

#include "core/units.h"
#include "project/views.h"
#include "sync/engine.h"

/* A failure shows in `is_sound`, so the calls need no checks of their own. */
typedef struct writer {
    yaml_emitter_t emitter;
    yaml_event_t event;
    bool is_sound;
} writer;

static int add_bytes(void *text, unsigned char *bytes, size_t size)
{
    odp_buf_add(text, bytes, size);
    return !((odp_buf *)text)->failed;
}

static void emit(writer *self, int is_made)
{
    if (is_made && !self->is_sound) yaml_event_delete(&self->event);
    self->is_sound = is_made && self->is_sound && yaml_emitter_emit(&self->emitter, &self->event);
}

static void put(writer *self, const char *text)
{
    yaml_scalar_style_t style = strchr(text, '\n') ? YAML_LITERAL_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE;
    emit(self, yaml_scalar_event_initialize(&self->event, NULL, NULL, (const yaml_char_t *)text, -1, 1, 1, style));
}

static void put_pair(writer *self, const char *name, const char *text)
{
    put(self, name);
    put(self, text);
}

static void open_map(writer *self, const char *name)
{
    if (name) put(self, name);
    emit(self, yaml_mapping_start_event_initialize(&self->event, NULL, NULL, 1, YAML_BLOCK_MAPPING_STYLE));
}

static void close_map(writer *self)
{
    emit(self, yaml_mapping_end_event_initialize(&self->event));
}

static void put_setting(writer *self, const odp_table_setting *setting, const json_t *value)
{
    char text[ODP_DURATION_TEXT_BYTES];
    put(self, setting->name);
    if (json_is_array(value)) {
        emit(self, yaml_sequence_start_event_initialize(&self->event, NULL, NULL, 1, YAML_FLOW_SEQUENCE_STYLE));
        for (size_t i = 0; i < json_array_size(value); i++) put(self, json_string_value(json_array_get(value, i)));
        emit(self, yaml_sequence_end_event_initialize(&self->event));
    } else if (setting->kind == ODP_TAKES_DURATION) {
        put(self, odp_duration_format(json_integer_value(value), text));
    } else if (setting->kind == ODP_TAKES_COUNT) {
        put(self, sqlite3_snprintf(sizeof text, text, "%lld", json_integer_value(value)));
    } else {
        put(self, json_is_true(value) ? "true" : json_string_value(value));
    }
}

/* `system` is the one that the file names for all tables, or NULL if it names none. */
static odp_status put_table(writer *self, odp_mirror *mirror, const char *name, const char *system, odp_error *err)
{
    odp_outcome outcome = {0};
    odp_table_settings settings;
    const char *source;
    json_t *members = NULL;
    odp_status rc = odp_engine_settings(&(odp_engine){.mirror = mirror}, name, &outcome, &settings, &source, err);
    if (rc == ODP_OK) {
        settings.name = NULL;
        if (sqlite3_stricmp(settings.system, system) == 0) settings.system = NULL;
        if (strcmp(settings.storage, odp_storage_names[0]) == 0) settings.storage = NULL;
        self->is_sound &= (members = odp_settings_to_json(&settings, ODP_EFFECT_ANY)) != NULL;
        open_map(self, name);
        put_pair(self, "source", source);
        for (const odp_table_setting *setting = odp_table_setting_list; setting->name; setting++)
            if (json_object_get(members, setting->name))
                put_setting(self, setting, json_object_get(members, setting->name));
        close_map(self);
    }
    json_decref(members);
    odp_outcome_free(&outcome);
    return rc == ODP_OK ? rc : odp_context(err, "%s", name);
}

static odp_status put_tables(writer *self, odp_mirror *mirror, odp_error *err)
{
    odp_names names = {0};
    odp_names systems = {0};
    odp_status rc = odp_table_names(mirror->db, "main", &names, err);
    if (rc == ODP_OK)
        rc = odp_names_select(mirror->db, &systems, err,
                              "SELECT system FROM odp_tables GROUP BY 1 ORDER BY count(*) DESC, min(id)");
    if (rc == ODP_OK && names.count) {
        if (strcmp(systems.items[0], "default") != 0) put_pair(self, "system", systems.items[0]);
        open_map(self, "tables");
        for (int i = 0; rc == ODP_OK && i < names.count; i++)
            rc = put_table(self, mirror, names.items[i], systems.items[0], err);
        close_map(self);
    }
    odp_names_free(&names);
    odp_names_free(&systems);
    return rc;
}

static odp_status put_views(writer *self, sqlite3 *db, odp_error *err)
{
    odp_names views = {0};
    odp_buf select = {0};
    odp_status rc = odp_names_select(db, &views, err, "SELECT name, sql FROM sqlite_schema WHERE type = 'view'");
    if (views.count) open_map(self, "views");
    for (int i = 0; rc == ODP_OK && i < views.count; i += 2) {
        select.size = 0;
        project_view_select(views.items[i + 1], &select);
        put_pair(self, views.items[i], odp_buf_text(&select));
    }
    if (views.count) close_map(self);
    self->is_sound &= !select.failed;
    odp_buf_free(&select);
    odp_names_free(&views);
    return rc;
}

odp_status project_dump(odp_mirror *mirror, odp_buf *text, odp_error *err)
{
    writer self = {.is_sound = true};
    if (!yaml_emitter_initialize(&self.emitter)) return odp_fail_memory(err);
    yaml_emitter_set_output(&self.emitter, add_bytes, text);
    yaml_emitter_set_unicode(&self.emitter, 1);
    yaml_emitter_set_width(&self.emitter, -1); /* SQL with a comment must not look folded */
    emit(&self, yaml_stream_start_event_initialize(&self.event, YAML_UTF8_ENCODING));
    emit(&self, yaml_document_start_event_initialize(&self.event, NULL, NULL, NULL, 1));
    open_map(&self, NULL);
    put_pair(&self, "mirror", mirror->path + odp_file_folder_size(mirror->path));
    odp_status rc = put_tables(&self, mirror, err);
    if (rc == ODP_OK) rc = put_views(&self, mirror->db, err);
    close_map(&self);
    emit(&self, yaml_document_end_event_initialize(&self.event, 1));
    yaml_emitter_delete(&self.emitter);
    if (rc != ODP_OK || self.is_sound) return rc;
    ODP_TRY(odp_buf_check(text, err));
    return odp_fail_hint(err, ODP_ERROR, "create it again from a program that writes UTF-8",
                         "a name or a view is not UTF-8 text");
}
