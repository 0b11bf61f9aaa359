/* words.h - a search for words, each of which must occur somewhere in a thing's texts, in any letter case. */
#pragma once

#include "core/buf.h"

/* Starts zeroed, and then matches everything. Running out of memory is remembered. */
typedef struct odp_words {
    odp_buf wanted; /* folded, each ended by a NUL */
    odp_buf text, room;
} odp_words;

/* Words are parted by blanks or stars. Accepts NULL. */
void odp_words_add(odp_words *words, const char *text);
bool odp_words_match(odp_words *words, const char *const *texts, int count);
odp_status odp_words_check(const odp_words *words, odp_error *err);
void odp_words_free(odp_words *words);
