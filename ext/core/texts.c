#include "core/texts.h"

#include <string.h>

#include "core/sqlite.h"

bool odp_texts_have(odp_texts names, const char *name)
{
    for (int i = 0; i < names.count; i++)
        if (sqlite3_stricmp(names.items[i], name) == 0) return true;
    return false;
}

bool odp_texts_same_names(odp_texts a, odp_texts b)
{
    for (int i = 0; i < a.count && i < b.count; i++)
        if (sqlite3_stricmp(a.items[i], b.items[i]) != 0) return false;
    return a.count == b.count;
}

bool odp_texts_equal(odp_texts a, odp_texts b)
{
    for (int i = 0; i < a.count && i < b.count; i++)
        if (strcmp(a.items[i], b.items[i]) != 0) return false;
    return a.count == b.count;
}

void odp_texts_add(odp_texts *texts, const char *text, odp_arena *arena)
{
    size_t count = (size_t)texts->count;
    if (!text) return;
    if ((count & (count - 1)) == 0) { /* the room doubles at each power of two */
        const char **items = odp_arena_alloc(arena, (count ? 2 * count : 1) * sizeof *items);
        if (!items) return;
        texts->items = count ? memcpy(items, texts->items, count * sizeof *items) : items;
    }
    texts->items[texts->count++] = text;
}

json_t *odp_texts_to_json(odp_texts texts)
{
    json_t *array = json_array();
    for (int i = 0; i < texts.count; i++) {
        if (json_array_append_new(array, json_string(texts.items[i])) == 0) continue;
        json_decref(array);
        return NULL;
    }
    return array;
}

bool odp_texts_from_json(const json_t *array, odp_arena *arena, odp_texts *texts)
{
    *texts = (odp_texts){0};
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text = json_string_value(json_array_get(array, i));
        if (!text) return false;
        odp_texts_add(texts, odp_arena_text(arena, text), arena);
    }
    return json_is_array(array);
}

const char *odp_json_to_text(json_t *value, odp_arena *arena)
{
    size_t size = json_dumpb(value, NULL, 0, JSON_COMPACT | JSON_SORT_KEYS);
    char *text = odp_arena_alloc(arena, size + 1);
    bool is_whole = text && size && json_dumpb(value, text, size, JSON_COMPACT | JSON_SORT_KEYS) == size;
    json_decref(value);
    arena->failed |= !is_whole;
    if (!is_whole) return NULL;
    text[size] = '\0';
    return text;
}
