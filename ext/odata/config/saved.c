#include "odata/config/saved.h"

#include <stdio.h>

#include "core/nearest.h"
#include "core/os/config.h"
#include "core/parse_json.h"
#include "odata/config/settings.h"
#include "odata/config/user_file.h"

enum { LOCK_MS = 10 * 1000 };

typedef struct reader {
    const char *path;
    const char *text;
    const char *at; /* the last name that was found; jansson keeps their order, but not their places */
} reader;

static void move_to(reader *file, const char *name)
{
    size_t size = strlen(name);
    for (const char *at = strchr(file->at, '"'); at; at = strchr(at + 1, '"')) {
        if (strncmp(at + 1, name, size) != 0 || at[size + 1] != '"') continue;
        if (at[size + 2 + strspn(at + size + 2, " \t\r\n")] != ':') continue;
        file->at = at + 1;
        return;
    }
}

static odp_status locate(const reader *file, odp_error *err)
{
    int line = 1;
    for (const char *at = file->text; at < file->at; at++) line += *at == '\n';
    return odp_context(err, "%s, line %d", file->path, line);
}

static odp_status fail_unknown(const char *name, odp_error *err)
{
    odp_nearest nearest = {.typed = name};
    for (const odp_setting *setting = odp_setting_table; setting->name; setting++)
        odp_nearest_offer(&nearest, setting->name);
    odp_error_set(err, ODP_USAGE, "there is no setting %s", name);
    odp_set_remedy(err, ODP_REMEDY_LIST_SETTINGS);
    return odp_nearest_hint(&nearest, NULL, err);
}

static odp_status take_setting(const char *name, const json_t *value, json_t *clean, odp_error *err)
{
    const odp_setting *setting = odp_setting_find(name);
    if (!setting) return fail_unknown(name, err);
    if (setting->kind == ODP_SETTING_SECRET) {
        odp_error_set(err, ODP_USAGE, "%s is a secret, which this file must not hold", setting->name);
        return odp_hint(err, "remove it, and name a command that prints it in %s_command", setting->name);
    }
    if (json_object_get(clean, setting->name))
        return odp_fail_hint(err, ODP_USAGE, "remove one of the two", "%s is given twice", setting->name);
    if (json_is_null(value)) return ODP_OK;
    char number[32];
    snprintf(number, sizeof number, "%0*lld", strcmp(setting->name, "client") == 0 ? 3 : 1,
             (long long)json_integer_value(value));
    const char *text = json_is_integer(value) ? number : json_string_value(value);
    if (json_is_boolean(value)) text = json_is_true(value) ? "true" : "false";
    if (!text) return odp_fail_hint(err, ODP_USAGE, "put its value in double quotes", "%s must be text", setting->name);
    return json_object_set_new(clean, setting->name, json_string(text)) == 0 ? ODP_OK : odp_fail_memory(err);
}

static odp_status take_system(reader *file, const char *system, json_t *settings, odp_saved *saved, odp_error *err)
{
    ODP_TRY(odp_system_name_check(system, err));
    if (!json_is_object(settings))
        return odp_fail_hint(err, ODP_USAGE, "write {\"prd\": {\"url\": \"https://...\"}}",
                             "%s must be a system, with its settings in braces", system);
    if (odp_saved_find(saved, system))
        return odp_fail_hint(err, ODP_USAGE, "remove or rename one of the two", "the system %s is given twice", system);
    json_t *clean = json_object();
    if (json_object_set_new(saved->systems, system, clean) != 0) return odp_fail_memory(err);
    const char *name;
    json_t *value;
    json_object_foreach(settings, name, value)
    {
        move_to(file, name);
        ODP_TRY(take_setting(name, value, clean, err));
    }
    return ODP_OK;
}

static odp_status take_systems(reader *file, json_t *document, odp_saved *saved, odp_error *err)
{
    if (!json_is_object(document))
        return odp_fail_hint(err, ODP_USAGE, "write {\"prd\": {\"url\": \"https://...\"}}",
                             "the systems must be in braces, not in a list");
    const char *system;
    json_t *settings;
    json_object_foreach(document, system, settings)
    {
        move_to(file, system);
        ODP_TRY(take_system(file, system, settings, saved, err));
    }
    return ODP_OK;
}

static odp_status fail_syntax(const char *path, const json_error_t *problem, odp_error *err)
{
    if (json_error_code(problem) == json_error_out_of_memory) return odp_fail_memory(err);
    const char *quote = strstr(problem->text, " near "); /* what follows could be a secret */
    const char *hint = json_error_code(problem) == json_error_invalid_utf8
                           ? "save the file as UTF-8"
                           : "mend that line: JSON needs double quotes, \\\\ for a backslash, no comments, "
                             "and no comma before }";
    return odp_fail_hint(err, ODP_USAGE, hint, "%s, line %d: %.*s", path, problem->line,
                         (int)(quote ? (size_t)(quote - problem->text) : strlen(problem->text)), problem->text);
}

static odp_status parse(const char *path, odp_buf *text, odp_saved *saved, odp_error *err)
{
    reader file = {path, odp_buf_text(text), odp_buf_text(text)};
    if (strspn(file.text, " \t\r\n") == text->size) return ODP_OK;
    json_error_t problem;
    json_t *document;
    ODP_TRY(odp_parse_json(file.text, text->size, JSON_REJECT_DUPLICATES, &document, &problem, err));
    if (!document) return fail_syntax(path, &problem, err);
    odp_status rc = take_systems(&file, document, saved, err);
    json_decref(document);
    return rc == ODP_USAGE ? locate(&file, err) : rc;
}

odp_status odp_saved_read(odp_saved *saved, odp_error *err)
{
    bool has_folder = odp_config_path("systems.json", &saved->path);
    const char *path = odp_buf_text(&saved->path);
    saved->systems = json_object();
    if (!saved->systems || saved->path.failed) return odp_fail_memory(err);
    if (!has_folder || odp_file_size(path) < 0) return ODP_OK;
    ODP_TRY(odp_config_check_private(path, err));
    odp_buf text = {0};
    odp_status rc = odp_config_read(path, &text, err);
    if (rc == ODP_OK) rc = parse(path, &text, saved, err);
    odp_buf_free(&text);
    return rc;
}

void odp_saved_free(odp_saved *saved)
{
    odp_buf_free(&saved->path);
    json_decref(saved->systems);
}

static void *find_entry(const odp_saved *saved, const char *system)
{
    void *entry = json_object_iter(saved->systems);
    while (entry && !odp_same_name(json_object_iter_key(entry), system))
        entry = json_object_iter_next(saved->systems, entry);
    return entry;
}

const json_t *odp_saved_find(const odp_saved *saved, const char *system)
{
    return json_object_iter_value(find_entry(saved, system));
}

static odp_status replace(odp_saved *saved, const char *system, json_t *settings, odp_error *err)
{
    void *entry = find_entry(saved, system);
    if (entry) system = json_object_iter_key(entry);
    if (!settings && !entry)
        return odp_fail_remedy(err, ODP_USAGE, ODP_REMEDY_LIST_SYSTEMS, "no system is saved as %s", system);
    if ((settings ? json_object_set(saved->systems, system, settings) : json_object_del(saved->systems, system)) != 0)
        return odp_fail_memory(err);
    return odp_user_file_write(odp_buf_text(&saved->path), saved->systems, err);
}

odp_status odp_saved_put(const char *system, json_t *settings, const odp_cancel *cancel, odp_error *err)
{
    odp_lock *lock;
    odp_saved saved = {0};
    ODP_TRY(odp_user_file_lock("systems.lock", LOCK_MS, cancel, &lock, err));
    odp_status rc = odp_saved_read(&saved, err);
    if (rc == ODP_OK) rc = replace(&saved, system, settings, err);
    odp_saved_free(&saved);
    odp_lock_release(lock);
    return rc;
}
