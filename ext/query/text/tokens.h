/* tokens.h - the parser's place among the tokens of one statement. */
#pragma once

#include "core/sql_token.h"
#include "query/context.h"

/* A place in a text that ends with a NUL. Copy it to look ahead. */
typedef struct odp_tokens {
    odp_query *query;
    odp_token_kind kind;
    const char *start, *end; /* of the token in hand */
    const char *taken_end;   /* of the one before */
    int depth;               /* of the reader's recursion */
} odp_tokens;

odp_tokens odp_tokens_start(odp_query *query, const char *text);
void odp_tokens_advance(odp_tokens *in);

/* Whether the token is one of the keywords or signs in `choices`, which blanks separate. */
bool odp_tokens_at(const odp_tokens *in, const char *choices);
bool odp_tokens_next_is(const odp_tokens *in, const char *choices);
/* Moves past it if so. */
bool odp_tokens_take(odp_tokens *in, const char *choices);
void odp_tokens_expect(odp_tokens *in, const char *choices);
/* Moves past the ) that closes a ( which has been taken. */
void odp_tokens_skip_group(odp_tokens *in);

/* Whether the token can be a name: a word that is not reserved, a quoted name, or a string. */
bool odp_tokens_at_name(const odp_tokens *in);
/* Without its quotes. */
const char *odp_tokens_take_name(odp_tokens *in);
/* A copy of the text from `start` to the end of the last token taken. */
const char *odp_tokens_text_since(const odp_tokens *in, const char *start);
_Noreturn void odp_tokens_reject(const odp_tokens *in);

static inline bool odp_same_name(const char *a, const char *b)
{
    return a && b && sqlite3_stricmp(a, b) == 0;
}
