#include "odata/metadata/functions.h"

static bool returns(const odp_element *function, const char *type)
{
    const char *dot = strrchr(odp_element_get(function, "ReturnType"), '.');
    return dot && strcmp(dot + 1, type) == 0;
}

/* How well `tail` spells the start of `name`, of which it must have more than `least` bytes. 0 is not at all. */
static size_t match(const char *tail, const char *name, size_t least)
{
    size_t size = strlen(tail);
    return size > least && strncmp(tail, name, size) == 0 ? 2 * size + !name[size] : 0;
}

/* A function's name is some words, then the name of the set or of its provider, perhaps cut short. */
static size_t hasher(const char *function, const char *set)
{
    const char *provider = odp_provider_name(set);
    size_t best = 0;
    for (const char *at = function; *at && !best; at++) {
        if (*at < 'a' || *at > 'z') continue;
        best = match(at + 1, set, provider ? (size_t)(provider - set) : 0);
        if (!best && provider) best = match(at + 1, provider, 0);
    }
    return best;
}

/* Ending the wrong subscription loses changes, so a tie belongs to nobody. */
static bool belongs_to(const odp_metadata *metadata, const char *function, const odp_entity_set *set, bool is_only)
{
    size_t own = hasher(function, set->name);
    if (!own && !is_only) return false;
    for (const odp_entity_set *other = metadata->sets; other < metadata->sets + metadata->set_count; other++)
        if (other != set && other->links && (!own || hasher(function, other->name) >= own)) return false;
    return true;
}

odp_function odp_function_find(const odp_metadata *metadata, const odp_entity_set *set, const char *return_type)
{
    const odp_element *first = odp_element_child(metadata->container, "FunctionImport");
    int candidates = 0;
    for (const odp_element *at = first; at; at = odp_element_next(at)) candidates += returns(at, return_type);
    odp_function found = {0};
    for (const odp_element *at = first; at; at = odp_element_next(at)) {
        const char *name = odp_element_get(at, "Name");
        if (!*name || !returns(at, return_type) || !belongs_to(metadata, name, set, candidates == 1)) continue;
        if (found.name) return (odp_function){0};
        found = (odp_function){name, odp_element_has(at, "m:HttpMethod", "POST") ? "POST" : "GET"};
    }
    return found;
}
