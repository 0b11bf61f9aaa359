/* members.h - finds what a project needs in a document's tree, or says what is wrong there. */
#pragma once

#include "project/document.h"

/* Whether a key is that word, in any letter case, and with _ for -. */
bool project_key_is(const project_node *key, const char *word);
/* NULL if the map lacks it, or it is of kind NOTHING. */
const project_node *project_member(const project_node *map, const char *word);
/* Fails, with the nearest word, for a key that is none of `words`, which end with NULL. */
odp_status project_check_keys(const project_node *map, const char *const *words, const char *owner, odp_error *err);
/* A text counts as a list of one. NULL after the last item. */
const project_node *project_item(const project_node *list, int index);
/* The one of `choices` that the text is, in any letter case. They end with NULL. */
odp_status project_choose(const project_node *text, const char *const *choices, const char *what, const char **choice,
                          odp_error *err);
