#include "switches.h"

#include "buffer.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#define NUMBER "a number"
#define SIGNED_NUMBER "a signed number"

typedef struct {
    const char *name;
    const char *initial;
    const char *choices;
} definition;

/* docs/simulator.md explains each. */
static const definition definitions[] = {
    {"tracking", "applied", "applied|ignored|unconfirmed"},
    {"row_order", "scattered", "scattered|random|stored"},
    {"page_size", "honoured", "honoured|short|ignored|ignored_on_delta"},
    {"max_page_size", "0", NUMBER},
    {"empty_pages", "off", "off|on"},
    {"pages", "repeatable", "repeatable|once|expired"},
    {"first_page_delay_ms", "0", NUMBER},
    {"page_delay_ms", "0", NUMBER},
    {"next_link", "plain", "plain|with_token|repeated"},
    {"delta_link", "present", "present|missing|missing_on_init|missing_when_paged|in_next"},
    {"delta_link_form", "plain", "plain|ampersand|second_question_mark|unquoted|encoded"},
    {"link_origin", "absolute", "absolute|relative|path|foreign|other_scheme"},
    {"link_options", "kept", "kept|dropped"},
    {"link_position", "last", "last|first"},
    {"empty_delta", "keep", "keep|advance|omit"},
    {"repeat", "same", "same|since|since_unlisted|replace"},
    {"confirm", "never", "never|next_token|last_page"},
    {"recovery", "allowed", "allowed|refused"},
    {"tokens", "valid", "valid|expired"},
    {"stale_status", "400", "400|404|410|500"},
    {"busy", "off", "off|on"},
    {"snapshot_during_delta", "allowed", "allowed|refused"},
    {"first_delta_repeats", "0", NUMBER},
    {"subscription_scope", "set", "set|service"},
    {"terminate_lag_ms", "0", NUMBER},
    {"terminate_unsubscribed", "false", "false|true|error"},
    {"terminate_method", "GET", "GET|POST"},
    {"init_mode", "created", "created|blank"},
    {"delta_mode", "usual", "usual|updates|blank|unknown"},
    {"delta_counter", "usual", "usual|zero"},
    {"delete_counter", "-1", "-1|0|1"},
    {"deletes", "full", "full|keys_only|tombstone"},
    {"record_mode", "both", "both|new_images|field_only|odq_only"},
    {"select", "honoured", "honoured|ignored|rejected"},
    {"filter", "honoured", "honoured|ranges_only|ignored|rejected"},
    {"unfilterable", "rejected", "rejected|ignored"},
    {"literals", "compared", "compared|converted|rejected"},
    {"delta_options", "request", "request|init|must_match|ignored|rejected"},
    {"leaving_rows", "silent", "silent|deleted"},
    {"text_order", "bytes", "bytes|caseless|digits_last"},
    {"digits", "padded", "padded|unpadded"},
    {"paging", "skiptoken", "skiptoken|skip|silent"},
    {"page_size_without_top", "0", NUMBER},
    {"maxpagesize", "ignored", "ignored|honoured"},
    {"top", "honoured", "honoured|ignored|rejected"},
    {"skip", "honoured", "honoured|ignored|rejected"},
    {"orderby", "honoured", "honoured|ignored|rejected|within_page"},
    {"inlinecount", "honoured", "honoured|ignored|rejected|of_page"},
    {"natural_order", "stored", "stored|key|scattered|unstable"},
    {"numbers", "usual", "usual|strings|bare"},
    {"decimals", "padded", "padded|trimmed|trailing_minus|blanks|exponent"},
    {"amounts", "internal", "internal|true|true_undeclared"},
    {"slashes", "escaped", "escaped|plain"},
    {"unicode", "utf8", "utf8|escaped"},
    {"guids", "dashed", "dashed|hex"},
    {"offset_minutes", "0", SIGNED_NUMBER},
    {"null_date", "null", "null|error"},
    {"field_order", "declared", "declared|shuffled"},
    {"white_space", "off", "off|on"},
    {"row_metadata", "on", "on|off"},
    {"function_names", "full", "full|short"},
    {"odq_fields", "always", "always|delta_only"},
    {"metadata", "v2", "v2|v4"},
    {"catalog", "open", "open|closed"},
    {"catalog_page_size", "0", NUMBER},
    {"catalog_padding", "0", NUMBER},
    {"catalog_expand", "honoured", "honoured|ignored|rejected"},
    {"catalog_urls", "absolute", "absolute|path|versioned"},
    {"logon", "basic", "basic|negotiate|refused|forbidden|page_200|page_401"},
    {"errors", "asked", "asked|xml|html|empty"},
    {"detour", "none", "none|accepted|redirect"},
    {"gzip", "on", "on|off"},
    {"keep_alive", "on", "on|off"},
    {"clock_offset_s", "0", SIGNED_NUMBER},
};

static_assert(COUNT_OF(definitions) <= MAX_SWITCHES, "raise MAX_SWITCHES");

static const definition *find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(definitions); i++) {
        if (text_is(name, definitions[i].name)) return &definitions[i];
    }
    return NULL;
}

static bool accepts(const definition *known, const char *value)
{
    const long long limit = 10000000000LL;
    long long number = 0;
    if (strlen(value) >= MAX_SWITCH_BYTES || strchr(value, '|')) return false;
    bool is_number = text_to_integer(value, &number) && number > -limit && number < limit;
    if (text_is(known->choices, NUMBER)) return is_number && number >= 0;
    if (text_is(known->choices, SIGNED_NUMBER)) return is_number;
    return text_lists(known->choices, '|', value);
}

bool switches_set(switches *all, const char *name, const char *value)
{
    const definition *known = find(name);
    if (!known || !accepts(known, value)) return false;
    snprintf(all->values[known - definitions], MAX_SWITCH_BYTES, "%s", value);
    return true;
}

const char *switches_choices(const char *name)
{
    const definition *known = find(name);
    return known ? known->choices : NULL;
}

void switches_print_help(FILE *out)
{
    for (size_t i = 0; i < COUNT_OF(definitions); i++) {
        fprintf(out, "%-24s %-11s %s\n", definitions[i].name, definitions[i].initial, definitions[i].choices);
    }
}

const char *switch_text(const switches *all, const char *name)
{
    const definition *known = find(name);
    assert(known);
    const char *value = all->values[known - definitions];
    return *value ? value : known->initial;
}

bool switch_is(const switches *all, const char *name, const char *choice)
{
    assert(text_lists(switches_choices(name), '|', choice));
    return text_is(switch_text(all, name), choice);
}

long long switch_number(const switches *all, const char *name)
{
    return strtoll(switch_text(all, name), NULL, 10);
}
