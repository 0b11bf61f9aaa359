#include "links.h"

#include <string.h>

static const char *link_base(request *call, const char *resource)
{
    const switches *settings = &call->settings;
    const char *origin = request_origin(call);
    if (switch_is(settings, "link_origin", "relative")) return resource;
    if (switch_is(settings, "link_origin", "path")) origin = "";
    if (switch_is(settings, "link_origin", "foreign")) origin = request_foreign_origin(call);
    if (switch_is(settings, "link_origin", "other_scheme"))
        origin = pool_format(&call->memory, "https%s", strchr(origin, ':'));
    return pool_format(&call->memory, "%s%s/%s", origin, call->root, resource);
}

static bool is_one_of(request *call, const char *option, const char *names)
{
    int size = (int)strcspn(option, "=");
    if (text_starts(option, "%24"))
        return text_lists(names, ' ', pool_format(&call->memory, "$%.*s", size - 3, option + 3));
    if (text_starts(option, "%21"))
        return text_lists(names, ' ', pool_format(&call->memory, "!%.*s", size - 3, option + 3));
    return text_lists(names, ' ', pool_format(&call->memory, "%.*s", size, option));
}

/* The request's other options as they were sent, each followed by an ampersand. */
static char *options_without(request *call, const char *names)
{
    buffer kept = {0};
    char *rest = NULL;
    char *query = pool_copy(&call->memory, switch_is(&call->settings, "link_options", "kept") ? call->query : "");
    for (char *option = strtok_r(query, "&", &rest); option; option = strtok_r(NULL, "&", &rest)) {
        if (!is_one_of(call, option, names)) buffer_format(&kept, "%s&", option);
    }
    return pool_take(&call->memory, &kept);
}

static char *kept_options(request *call)
{
    return options_without(call, "$skiptoken !deltatoken");
}

const char *links_with_skip(request *call, long long skip, long long top)
{
    return pool_format(&call->memory, "%s?%s$skip=%lld%s", link_base(call, call->resource),
                       options_without(call, "$skip $top"), skip,
                       top < 0 ? "" : pool_format(&call->memory, "&$top=%lld", top));
}

const char *links_with_skip_token(request *call, const char *token)
{
    return pool_format(&call->memory, "%s?%s$skiptoken=%s", link_base(call, call->resource), kept_options(call), token);
}

static const char *next_link(request *call, const extraction *of, page_span span)
{
    if (span.number == 0 || !switch_is(&call->settings, "next_link", "repeated")) {
        span.first_row += span.row_count;
        span.number++;
    }
    const char *token = pool_format(&call->memory, "%s_%010lld_%010lld", of->name, span.first_row, span.number);
    const char *link = links_with_skip_token(call, token);
    if (!of->to_token || !switch_is(&call->settings, "next_link", "with_token")) return link;
    return pool_format(&call->memory, "%s&!deltatoken='%s'", link, of->from_token ? of->from_token : of->to_token);
}

static const char *delta_link(request *call, const source *from, const char *token)
{
    const switches *settings = &call->settings;
    char *options = kept_options(call);
    const char *format = "%s?%s!deltatoken='%s'";
    if (switch_is(settings, "delta_link_form", "ampersand")) format = "%s?&%s!deltatoken='%s'";
    if (switch_is(settings, "delta_link_form", "unquoted")) format = "%s?%s!deltatoken=%s";
    if (switch_is(settings, "delta_link_form", "encoded")) format = "%s?%s%%21deltatoken=%%27%s%%27";
    if (switch_is(settings, "delta_link_form", "second_question_mark")) {
        if (!*options) options = pool_format(&call->memory, "sap-client=%s&", call->gateway->client);
        options[strlen(options) - 1] = '?';
    }
    return pool_format(&call->memory, format, link_base(call, from->set), options, token);
}

const char *links_for_page(request *call, const source *from, const extraction *of, page_span span, const char **member)
{
    const switches *settings = &call->settings;
    *member = "__next";
    if (!span.is_last) return next_link(call, of, span);
    if (!of->to_token || switch_is(settings, "delta_link", "missing") ||
        (text_is(of->kind, "init") && switch_is(settings, "delta_link", "missing_on_init")) ||
        (span.number > 0 && switch_is(settings, "delta_link", "missing_when_paged"))) {
        return NULL;
    }
    if (!switch_is(settings, "delta_link", "in_next")) *member = "__delta";
    return delta_link(call, from, of->to_token);
}

static bool cut_last_number(char *text, long long *number)
{
    const long long limit = 10000000000LL;
    char *separator = strrchr(text, '_');
    if (!separator) return false;
    *separator = '\0';
    return text_to_integer(separator + 1, number) && *number >= 0 && *number < limit;
}

const char *links_read_skip_token(request *call, page_span *span)
{
    char *token = pool_copy(&call->memory, request_option(call, "$skiptoken"));
    return cut_last_number(token, &span->number) && cut_last_number(token, &span->first_row) ? token : NULL;
}

const char *links_read_delta_token(request *call)
{
    const char *token = request_option(call, "!deltatoken");
    if (!token) token = call->resource + strcspn(call->resource, "'");
    if (*token == '\'') token++;
    return pool_format(&call->memory, "%.*s", (int)strcspn(token, "'"), token);
}
