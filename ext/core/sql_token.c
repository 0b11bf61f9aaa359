#include "core/sql_token.h"

#include <string.h>

#include "core/error.h"
#include "core/sqlite.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool starts_word(char c)
{
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || (c & 0x80);
}

bool odp_is_word_byte(char c)
{
    return starts_word(c) || is_digit(c) || c == '$';
}

static const char *skip_word(const char *at)
{
    while (odp_is_word_byte(*at)) at++;
    return at;
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\n\f\r");
        if (strncmp(at, BYTE_ORDER_MARK, 3) == 0) {
            at += 3;
        } else if (at[0] == '-' && at[1] == '-') {
            at += strcspn(at, "\n");
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else {
            return at;
        }
    }
}

/* NULL if the quote is not closed. */
static const char *skip_quoted(const char *at)
{
    char close = *at == '[' ? ']' : *at;
    do {
        at = strchr(at + 1, close);
        if (!at) return NULL;
    } while (*++at == close && close != ']');
    return at;
}

static const char *skip_number(const char *at)
{
    if (at[0] == '0' && (at[1] | 0x20) == 'x') return skip_word(at);
    at += strspn(at, "0123456789_");
    if (*at == '.') at += 1 + strspn(at + 1, "0123456789_");
    if ((*at | 0x20) == 'e' && (at[1] == '+' || at[1] == '-')) at += 2;
    return skip_word(at);
}

static const char *skip_sign(const char *at)
{
    static const char *const longer[] = {"->>", "->", "||", "<=", ">=", "<>", "!=", "==", "<<", ">>"};
    for (int i = 0; i < ODP_COUNT(longer); i++)
        if (*at == *longer[i] && strncmp(at, longer[i], strlen(longer[i])) == 0) return at + strlen(longer[i]);
    return at + 1;
}

/* A name may go on as in Tcl: $a::b(c). */
static const char *skip_parameter(const char *at)
{
    if (*at == '?') return at + 1 + strspn(at + 1, "0123456789");
    for (at = skip_word(at + 1); at[0] == ':' && at[1] == ':';) at = skip_word(at + 2);
    if (*at != '(') return at;
    at += strcspn(at, ") \t\n\f\r");
    return at + (*at == ')');
}

static odp_token quoted(odp_token_kind kind, const char *start, const char *end)
{
    return end ? (odp_token){kind, start, end} : (odp_token){ODP_TOKEN_UNCLOSED, start, start + strlen(start)};
}

odp_token odp_token_read(const char *at)
{
    at = skip_blanks(at);
    if (!*at) return (odp_token){ODP_TOKEN_END, at, at};
    if (strchr("'\"`[", *at)) return quoted(*at == '\'' ? ODP_TOKEN_STRING : ODP_TOKEN_QUOTED, at, skip_quoted(at));
    if ((*at | 0x20) == 'x' && at[1] == '\'') {
        const char *close = strchr(at + 2, '\'');
        return quoted(ODP_TOKEN_LITERAL, at, close ? close + 1 : NULL);
    }
    if (is_digit(*at) || (*at == '.' && is_digit(at[1]))) return (odp_token){ODP_TOKEN_LITERAL, at, skip_number(at)};
    if (strchr("?:@$#", *at)) return (odp_token){ODP_TOKEN_PARAMETER, at, skip_parameter(at)};
    if (starts_word(*at)) return (odp_token){ODP_TOKEN_WORD, at, skip_word(at)};
    return (odp_token){ODP_TOKEN_SIGN, at, skip_sign(at)};
}

static bool is_listed(const char *word, size_t size, const char *choices)
{
    for (const char *at = choices, *end = at; *end; at = end + 1) {
        for (end = at; *end && *end != ' ';) end++;
        if ((size_t)(end - at) == size && sqlite3_strnicmp(at, word, (int)size) == 0) return true;
    }
    return false;
}

bool odp_is_one_of(const char *word, const char *choices)
{
    return is_listed(word, strlen(word), choices);
}

bool odp_token_is(odp_token token, const char *choices)
{
    return (token.kind == ODP_TOKEN_WORD || token.kind == ODP_TOKEN_SIGN) &&
           is_listed(token.start, (size_t)(token.end - token.start), choices);
}
