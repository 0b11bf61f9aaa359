#include "sync/contract/settings.h"

#include <string.h>

#include "core/nearest.h"
#include "core/parse_json.h"
#include "core/sqlite.h"

enum { MOST_PAGE_ROWS = 2000000000 };

#define SEPARATORS ",; \t\r\n"

const char *const odp_apply_names[] = {"upsert", "sum", "append", NULL};
const char *const odp_storage_names[] = {"compressed", "plain", NULL};

const odp_table_setting odp_table_setting_list[] = {
#define PLACE(kind, member, name, choices, effect) \
    {name, offsetof(odp_table_settings, member), choices, ODP_TAKES_##kind, ODP_EFFECT_##effect},
#define SETTING(kind, member, name, choices, effect, ...) \
    {name, offsetof(odp_table_settings, member), choices, ODP_TAKES_##kind, ODP_EFFECT_##effect},
#include "sync/contract/settings.def"
    {0},
};

_Static_assert(ODP_COUNT(odp_table_setting_list) <= 32, "odp_settings_change has a bit for each");

/* A setting of any kind. A flag is a number. */
typedef struct value {
    int64_t number;
    const char *text;
    odp_texts texts;
} value;

static value get(const odp_table_settings *settings, const odp_table_setting *setting)
{
    const void *place = (const char *)settings + setting->offset;
    switch (setting->kind) {
    case ODP_TAKES_FLAG: return (value){.number = *(const bool *)place};
    case ODP_TAKES_COUNT:
    case ODP_TAKES_DURATION: return (value){.number = *(const int64_t *)place};
    case ODP_TAKES_TEXT:
    case ODP_TAKES_CHOICE: return (value){.text = *(const char *const *)place};
    default: return (value){.texts = *(const odp_texts *)place};
    }
}

static void put(odp_table_settings *settings, const odp_table_setting *setting, value given)
{
    void *place = (char *)settings + setting->offset;
    switch (setting->kind) {
    case ODP_TAKES_FLAG: *(bool *)place = given.number; break;
    case ODP_TAKES_COUNT:
    case ODP_TAKES_DURATION: *(int64_t *)place = given.number; break;
    case ODP_TAKES_TEXT:
    case ODP_TAKES_CHOICE: *(const char **)place = given.text; break;
    default: *(odp_texts *)place = given.texts;
    }
}

static bool is_set(value given)
{
    return given.number || given.text || given.texts.count;
}

static const char *find_choice(const odp_table_setting *setting, const char *text)
{
    const char *const *choice = setting->choices;
    while (*choice && sqlite3_stricmp(*choice, text) != 0) choice++;
    return *choice;
}

odp_status odp_settings_put_text(odp_table_settings *settings, const odp_table_setting *setting, const char *text,
                                 odp_arena *arena, odp_error *err)
{
    json_t *checked = json_string(text);
    json_decref(checked);
    if (!checked)
        return odp_fail_hint(err, ODP_USAGE, "switch the terminal to UTF-8", "the setting %s is not valid text",
                             setting->name);
    value given = {.text = setting->choices ? find_choice(setting, text) : text};
    if (!given.text) return odp_fail(err, ODP_USAGE, "the setting %s cannot be %s", setting->name, text);
    if (setting->kind == ODP_TAKES_TEXTS) {
        given = get(settings, setting);
        odp_texts_add(&given.texts, text, arena);
    }
    while (setting->kind == ODP_TAKES_NAMES && *(text += strspn(text, SEPARATORS))) {
        size_t size = strcspn(text, SEPARATORS);
        odp_texts_add(&given.texts, odp_arena_copy(arena, text, size), arena);
        text += size;
    }
    if (arena->failed) return odp_fail_memory(err);
    if (setting->kind == ODP_TAKES_NAMES && !given.texts.count)
        return odp_fail_hint(err, ODP_USAGE, "name at least one field", "the setting %s is empty", setting->name);
    put(settings, setting, given);
    return ODP_OK;
}

odp_status odp_settings_put_number(odp_table_settings *settings, const odp_table_setting *setting, int64_t number,
                                   odp_error *err)
{
    put(settings, setting, (value){.number = number});
    if (settings->page_size <= MOST_PAGE_ROWS) return ODP_OK;
    return odp_fail_hint(err, ODP_USAGE, "50000 suits most sources", "SAP allows no page size above %d",
                         MOST_PAGE_ROWS);
}

odp_status odp_settings_unset(odp_settings_change *change, const char *name, odp_error *err)
{
    odp_nearest nearest = {.typed = name};
    for (const odp_table_setting *setting = odp_table_setting_list; setting->name; setting++) {
        if (setting->effect == ODP_EFFECT_PLACE) continue;
        odp_nearest_offer(&nearest, setting->name);
        if (!nearest.best[0] || nearest.distance) continue;
        change->unset |= 1U << (setting - odp_table_setting_list);
        return ODP_OK;
    }
    odp_error_set(err, ODP_USAGE, "there is no setting %s", name);
    odp_set_remedy(err, ODP_REMEDY_LIST_TABLE_SETTINGS);
    return odp_nearest_hint(&nearest, NULL, err);
}

void odp_settings_apply(odp_table_settings *settings, const odp_settings_change *change, unsigned effects)
{
    for (const odp_table_setting *setting = odp_table_setting_list; setting->name; setting++) {
        value given = get(&change->given, setting);
        bool is_unset = change->unset >> (setting - odp_table_setting_list) & 1;
        if (setting->effect & effects && (is_unset || is_set(given))) put(settings, setting, given);
    }
    if (!change->given.sum.count && odp_settings_apply_mode(settings) != ODP_SUM) settings->sum = (odp_texts){0};
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

odp_settings_change odp_settings_change_to(const odp_table_settings *old, const odp_table_settings *wanted,
                                           unsigned effects)
{
    odp_settings_change change = {0};
    for (const odp_table_setting *setting = odp_table_setting_list; setting->name; setting++) {
        value left = get(old, setting);
        value right = get(wanted, setting);
        bool is_same =
            left.number == right.number && same_text(left.text, right.text) && odp_texts_equal(left.texts, right.texts);
        if (is_same || !(setting->effect & effects)) continue;
        put(&change.given, setting, right);
        change.unset |= 1U << (setting - odp_table_setting_list);
    }
    return change;
}

bool odp_settings_differ(const odp_table_settings *a, const odp_table_settings *b, unsigned effects)
{
    return odp_settings_change_to(a, b, effects).unset != 0;
}

odp_apply odp_settings_apply_mode(const odp_table_settings *settings)
{
    for (int i = 0; odp_apply_names[i]; i++)
        if (same_text(settings->apply, odp_apply_names[i])) return (odp_apply)i;
    return ODP_UPSERT;
}

json_t *odp_settings_to_json(const odp_table_settings *settings, unsigned effects)
{
    json_t *object = json_object();
    for (const odp_table_setting *setting = odp_table_setting_list; setting->name; setting++) {
        value given = get(settings, setting);
        if (!(setting->effect & effects) || !is_set(given)) continue;
        json_t *member = setting->kind == ODP_TAKES_FLAG ? json_true()
                         : given.number                  ? json_integer(given.number)
                         : given.text                    ? json_string(given.text)
                                                         : odp_texts_to_json(given.texts);
        if (json_object_set_new(object, setting->name, member) == 0) continue;
        json_decref(object);
        return NULL;
    }
    return object;
}

static bool read_value(const json_t *member, const odp_table_setting *setting, odp_arena *arena, value *read)
{
    const char *text = json_string_value(member);
    switch (setting->kind) {
    case ODP_TAKES_FLAG: read->number = json_is_true(member); return json_is_boolean(member);
    case ODP_TAKES_COUNT:
    case ODP_TAKES_DURATION: read->number = json_integer_value(member); return read->number > 0;
    case ODP_TAKES_TEXT: read->text = odp_arena_text(arena, text); return text;
    case ODP_TAKES_CHOICE: read->text = text ? find_choice(setting, text) : NULL; return read->text;
    default: return odp_texts_from_json(member, arena, &read->texts);
    }
}

odp_status odp_settings_from_json(const json_t *object, odp_arena *arena, odp_table_settings *settings, odp_error *err)
{
    bool is_sound = json_is_object(object);
    *settings = (odp_table_settings){0};
    for (const odp_table_setting *setting = odp_table_setting_list; is_sound && setting->name; setting++) {
        const json_t *member = json_object_get(object, setting->name);
        value read = {0};
        is_sound = !member || read_value(member, setting, arena, &read);
        put(settings, setting, read);
    }
    if (arena->failed) return odp_fail_memory(err);
    return is_sound ? ODP_OK : odp_fail(err, ODP_CORRUPT, "the stored settings are damaged");
}

const char *odp_settings_write(const odp_table_settings *settings, unsigned effects, odp_arena *arena)
{
    return odp_json_to_text(odp_settings_to_json(settings, effects), arena);
}

odp_status odp_settings_read(const char *text, odp_arena *arena, odp_table_settings *settings, odp_error *err)
{
    json_t *object;
    ODP_TRY(odp_parse_json(text, strlen(text), 0, &object, NULL, err));
    odp_status rc = odp_settings_from_json(object, arena, settings, err);
    json_decref(object);
    return rc;
}
