#include "query/text/tokens.h"

void odp_tokens_advance(odp_tokens *in)
{
    odp_token token = odp_token_read(in->end);
    if (token.kind == ODP_TOKEN_UNCLOSED) odp_decline(in->query, "a quote is not closed");
    if (*token.start == ';') token = (odp_token){ODP_TOKEN_END, token.start, token.start};
    in->taken_end = in->end;
    in->kind = token.kind;
    in->start = token.start;
    in->end = token.end;
}

odp_tokens odp_tokens_start(odp_query *query, const char *text)
{
    odp_tokens in = {.query = query, .end = text};
    odp_tokens_advance(&in);
    return in;
}

bool odp_tokens_at(const odp_tokens *in, const char *choices)
{
    return odp_token_is((odp_token){in->kind, in->start, in->end}, choices);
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
