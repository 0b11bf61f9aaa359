#include "sync/contract/settings.h"

#include <string.h>

#include "core/parse_json.h"

odp_status sync_settings_parse(const char *text, json_t **settings, odp_error *err)
{
    ODP_TRY(odp_parse_json(text, strlen(text), 0, settings, NULL, err));
    if (json_is_object(*settings)) return ODP_OK;
    json_decref(*settings);
    *settings = NULL;
    return odp_fail(err, ODP_CORRUPT, "the stored settings are damaged");
}

const char *sync_settings_text(const json_t *settings, odp_arena *arena)
{
    size_t size = json_dumpb(settings, NULL, 0, JSON_COMPACT | JSON_SORT_KEYS);
    char *text = odp_arena_alloc(arena, size + 1);
    if (!text || !size || json_dumpb(settings, text, size, JSON_COMPACT | JSON_SORT_KEYS) != size) {
        arena->failed = true;
        return NULL;
    }
    text[size] = '\0';
    return text;
}

const char *sync_setting_text(const json_t *settings, const char *name)
{
    return json_string_value(json_object_get(settings, name));
}

const char *sync_setting_item(const json_t *settings, const char *name, size_t index)
{
    return json_string_value(json_array_get(json_object_get(settings, name), index));
}

int64_t sync_setting_number(const json_t *settings, const char *name, int64_t otherwise)
{
    json_int_t number = json_integer_value(json_object_get(settings, name));
    return number > 0 ? number : otherwise;
}

bool sync_setting_flag(const json_t *settings, const char *name)
{
    return json_is_true(json_object_get(settings, name));
}

bool sync_setting_differs(const json_t *a, const json_t *b, const char *name)
{
    json_t *left = json_object_get(a, name);
    json_t *right = json_object_get(b, name);
    return (left || right) && !json_equal(left, right);
}
