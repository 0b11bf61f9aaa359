/* parameters.c - numbers a statement's parameters, as SQLite does. */
#include <stdlib.h>

#include "query/text/tokens.h"
#include "query/text/tree.h"

typedef struct named {
    const char *name;
    long number;
} named;

/* ?7 has its own number. Any other takes the one after the highest so far, unless its name has been met. */
static long number_of(odp_query *query, const char *name, odp_list *met)
{
    long highest = query->parameter_count;
    if (*name == '?') return name[1] ? strtol(name + 1, NULL, 10) : highest + 1;
    for (int i = 0; i < met->count; i++) {
        const named *known = met->items[i];
        odp_count_step(query);
        if (strcmp(known->name, name) == 0) return known->number;
    }
    named *added = odp_make(query, sizeof *added);
    *added = (named){name, highest + 1};
    odp_list_add(query, met, added);
    return added->number;
}

const char *odp_name_parameters(odp_query *query, const char *sql)
{
    odp_list met = {0};
    const char *copied = sql;
    query->text.size = 0;
    for (odp_tokens in = odp_tokens_start(query, sql); in.kind != ODP_TOKEN_END; odp_tokens_advance(&in)) {
        if (in.kind != ODP_TOKEN_PARAMETER) continue;
        long number = number_of(query, odp_make_text(query, "%.*s", (int)(in.end - in.start), in.start), &met);
        if (number > query->parameter_count) query->parameter_count = number;
        odp_buf_add(&query->text, copied, (size_t)(in.start - copied));
        odp_buf_printf(&query->text, " " ODP_GIVEN_PARAMETER "%ld ", number);
        copied = in.end;
    }
    if (copied == sql) return sql;
    odp_buf_add(&query->text, copied, strlen(copied) + 1);
    return odp_make_blob(query).bytes;
}
