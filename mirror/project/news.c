#include "project/news.h"

#include <stdarg.h>
#include <stdio.h>

#include "ui/json.h"
#include "ui/print.h"

void project_tell(const project_news *news, const char *format, ...)
{
    odp_error ignored; /* a failed write fails the command when it ends */
    char words[sizeof ignored.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);
    if (!cli_given(news->call, "json"))
        cli_print("%s: %s", news->name, words);
    else
        cli_print_timed_json(json_pack("{so ss so}", news->kind, cli_json_text(news->name), "result", news->result,
                                       "message", cli_json_text(words)),
                             &ignored);
}
