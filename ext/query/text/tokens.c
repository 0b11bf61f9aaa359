#include "query/text/tokens.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool starts_word(char c)
{
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || (c & 0x80);
}

static const char *skip_word(const char *at)
{
    while (starts_word(*at) || is_digit(*at) || *at == '$') at++;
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

static const char *skip_quoted(const odp_tokens *in, const char *at)
{
    char close = *at == '[' ? ']' : *at;
    do {
        at = strchr(at + 1, close);
        if (!at) odp_decline(in->query, "a quote is not closed");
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

void odp_tokens_advance(odp_tokens *in)
{
    in->taken_end = in->end;
    const char *at = in->start = skip_blanks(in->end);
    if (!*at || *at == ';') {
        in->kind = ODP_TOKEN_END;
        in->end = at;
    } else if (strchr("'\"`[", *at)) {
        in->kind = *at == '\'' ? ODP_TOKEN_STRING : ODP_TOKEN_QUOTED;
        in->end = skip_quoted(in, at);
    } else if ((*at | 0x20) == 'x' && at[1] == '\'') {
        in->kind = ODP_TOKEN_LITERAL;
        in->end = at + 2 + strcspn(at + 2, "'");
        in->end += *in->end != '\0';
    } else if (is_digit(*at) || (*at == '.' && is_digit(at[1]))) {
        in->kind = ODP_TOKEN_LITERAL;
        in->end = skip_number(at);
    } else if (strchr("?:@$#", *at)) {
        odp_decline(in->query, "the statement has a parameter");
    } else {
        in->kind = starts_word(*at) ? ODP_TOKEN_WORD : ODP_TOKEN_SIGN;
        in->end = starts_word(*at) ? skip_word(at) : skip_sign(at);
    }
}

odp_tokens odp_tokens_start(odp_query *query, const char *text)
{
    odp_tokens in = {.query = query, .end = text};
    odp_tokens_advance(&in);
    return in;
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

bool odp_tokens_at(const odp_tokens *in, const char *choices)
{
    return (in->kind == ODP_TOKEN_WORD || in->kind == ODP_TOKEN_SIGN) &&
           is_listed(in->start, (size_t)(in->end - in->start), choices);
}

bool odp_tokens_next_is(const odp_tokens *in, const char *choices)
{
    odp_tokens ahead = *in;
    odp_tokens_advance(&ahead);
    return odp_tokens_at(&ahead, choices);
}

bool odp_tokens_take(odp_tokens *in, const char *choices)
{
    if (!odp_tokens_at(in, choices)) return false;
    odp_tokens_advance(in);
    return true;
}

const char *odp_tokens_text_since(const odp_tokens *in, const char *start)
{
    in->query->steps += (int)((in->taken_end - start) / 100);
    return odp_make_text(in->query, "%.*s", (int)(in->taken_end - start), start);
}

void odp_tokens_reject(const odp_tokens *in)
{
    odp_decline(in->query, "the SQL is not understood at \"%.30s\"", in->start);
}

void odp_tokens_expect(odp_tokens *in, const char *choices)
{
    if (!odp_tokens_take(in, choices)) odp_tokens_reject(in);
}

void odp_tokens_skip_group(odp_tokens *in)
{
    for (int open = 1; open > 0; odp_tokens_advance(in)) {
        if (in->kind == ODP_TOKEN_END) odp_tokens_reject(in);
        open += odp_tokens_at(in, "(") - odp_tokens_at(in, ")");
        odp_count_step(in->query);
    }
}

bool odp_tokens_at_name(const odp_tokens *in)
{
    if (in->kind != ODP_TOKEN_WORD) return in->kind == ODP_TOKEN_QUOTED || in->kind == ODP_TOKEN_STRING;
    return !odp_tokens_at(in, "ALL AND AS BETWEEN CASE COLLATE DISTINCT ELSE ESCAPE EXCEPT EXISTS FROM GROUP HAVING IN "
                              "INTERSECT IS ISNULL JOIN LIMIT NOT NOTNULL NULL ON OR ORDER SELECT THEN UNION USING "
                              "VALUES WHEN WHERE");
}

const char *odp_tokens_take_name(odp_tokens *in)
{
    if (!odp_tokens_at_name(in)) odp_tokens_reject(in);
    char *name = odp_make(in->query, (size_t)(in->end - in->start) + 1);
    int quotes = in->kind != ODP_TOKEN_WORD;
    char *to = name;
    for (const char *at = in->start + quotes; at < in->end - quotes; at++) {
        *to++ = *at;
        at += quotes && *at == in->end[-1];
    }
    odp_tokens_advance(in);
    return name;
}
