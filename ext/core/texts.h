/* texts.h - short lists of texts in an arena, and their form in JSON. */
#pragma once

#include <jansson.h>

#include "core/error.h"
#include "core/memory.h"

/* Starts zeroed. */
typedef struct odp_texts {
    const char **items;
    int count;
} odp_texts;

/* Lists of names are compared in any letter case. */
bool odp_texts_have(odp_texts names, const char *name);
bool odp_texts_same_names(odp_texts a, odp_texts b);
/* Byte for byte. */
bool odp_texts_equal(odp_texts a, odp_texts b);
/* Borrows the text. Running out of memory shows in the arena. */
void odp_texts_add(odp_texts *texts, const char *text, odp_arena *arena);
json_t *odp_texts_to_json(odp_texts texts);
/* False unless it is an array of texts. */
bool odp_texts_from_json(const json_t *array, odp_arena *arena, odp_texts *texts);
/* Takes over the value, which may be NULL. Running out of memory shows in the arena. */
const char *odp_json_to_text(json_t *value, odp_arena *arena);
