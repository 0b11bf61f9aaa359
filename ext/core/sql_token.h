/* sql_token.h - cuts SQL into tokens, as SQLite does. */
#pragma once

#include <stdbool.h>

typedef enum odp_token_kind {
    ODP_TOKEN_END,
    ODP_TOKEN_WORD,
    ODP_TOKEN_QUOTED, /* a name in "", [] or `` */
    ODP_TOKEN_STRING,
    ODP_TOKEN_LITERAL, /* a number or a blob */
    ODP_TOKEN_PARAMETER,
    ODP_TOKEN_SIGN,
    ODP_TOKEN_UNCLOSED, /* a quote that reaches to the end of the text */
} odp_token_kind;

typedef struct odp_token {
    odp_token_kind kind;
    const char *start, *end;
} odp_token;

/* The first token from `at` on, past blanks and comments. The text ends with a NUL. */
odp_token odp_token_read(const char *at);
/* Whether the token is one of the keywords or signs in `choices`, which blanks separate. */
bool odp_token_is(odp_token token, const char *choices);
/* Whether `word` is one of `choices`, in any letter case. */
bool odp_is_one_of(const char *word, const char *choices);
/* Whether the byte can be part of a name without quotes. */
bool odp_is_word_byte(char c);
