#include "project/members.h"

#include "core/buf.h"
#include "core/nearest.h"
#include "core/sqlite.h"

bool project_key_is(const project_node *key, const char *word)
{
    const char *typed = key->text;
    while (*word && (sqlite3_strnicmp(typed, word, 1) == 0 || (*typed == '_' && *word == '-'))) typed++, word++;
    return !*typed && !*word;
}

const project_node *project_member(const project_node *map, const char *word)
{
    for (int i = 0; map && map->kind == PROJECT_MAP && i < map->count; i++)
        if (project_key_is(map->keys[i], word) && map->items[i]->kind != PROJECT_NOTHING) return map->items[i];
    return NULL;
}

/* Makes the hint name the nearest of the words, or else all of them. */
static odp_status suggest(const project_node *typed, const char *const *words, odp_error *err)
{
    odp_nearest nearest = {.typed = typed->text};
    odp_buf all = {0};
    for (int i = 0; words[i]; i++) {
        odp_nearest_offer(&nearest, words[i]);
        odp_buf_printf(&all, "%s%s", !i ? "it takes " : words[i + 1] ? ", " : " or ", words[i]);
    }
    odp_nearest_hint(&nearest, odp_buf_text(&all), err);
    odp_buf_free(&all);
    return project_at(typed, err);
}

static const char *find_word(const project_node *typed, const char *const *words)
{
    while (*words && !project_key_is(typed, *words)) words++;
    return *words;
}

odp_status project_check_keys(const project_node *map, const char *const *words, const char *owner, odp_error *err)
{
    ODP_TRY(project_expect(map, PROJECT_MAP, owner, err));
    for (int i = 0; i < map->count; i++) {
        const char *word = find_word(map->keys[i], words);
        if (!word) {
            odp_error_set(err, ODP_USAGE, "%s has no member %s", owner, map->keys[i]->text);
            return suggest(map->keys[i], words, err);
        }
        for (int earlier = 0; earlier < i; earlier++)
            if (project_key_is(map->keys[earlier], word))
                return project_fail(map->keys[i], err, "keep one of them", "%s is given twice", word);
    }
    return ODP_OK;
}

const project_node *project_item(const project_node *list, int index)
{
    if (list->kind != PROJECT_LIST) return index == 0 ? list : NULL;
    return index < list->count ? list->items[index] : NULL;
}

odp_status project_choose(const project_node *text, const char *const *choices, const char *what, const char **choice,
                          odp_error *err)
{
    ODP_TRY(project_expect(text, PROJECT_TEXT, what, err));
    if ((*choice = find_word(text, choices))) return ODP_OK;
    odp_error_set(err, ODP_USAGE, "%s cannot be %s", what, text->text);
    return suggest(text, choices, err);
}
