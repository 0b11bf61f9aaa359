#include "ui/json.h"

#include <stdlib.h>

#include "export/unicode.h"
#include "ui/print.h"

odp_status cli_print_json(json_t *document, odp_error *err)
{
    /* In ASCII, no character of SAP's can steer a terminal. */
    char *text = json_dumps(document, JSON_ENSURE_ASCII);
    json_decref(document);
    if (!text) return odp_fail_memory(err);
    cli_print("%s", text);
    free(text);
    return ODP_OK;
}

odp_status cli_print_timed_json(json_t *members, odp_error *err)
{
    json_t *line = json_pack("{ss}", "time", cli_time_now().text);
    if (json_object_update_new(line, members) == 0) return cli_print_json(line, err);
    json_decref(line);
    return odp_fail_memory(err);
}

json_t *cli_json_bytes(const char *bytes, size_t size)
{
    odp_buf valid = {0};
    for (const char *at = bytes, *end = bytes + size; at < end;) {
        const char *start = at;
        if (export_next_character(&at, end) == EXPORT_MALFORMED)
            odp_buf_puts(&valid, "\xEF\xBF\xBD");
        else
            odp_buf_add(&valid, start, (size_t)(at - start));
    }
    json_t *text = valid.failed ? NULL : json_stringn(odp_buf_text(&valid), valid.size);
    odp_buf_free(&valid);
    return text;
}

json_t *cli_json_text(const char *text)
{
    return cli_json_bytes(text, strlen(text));
}

void cli_json_append(json_t **list, json_t *item)
{
    *list = odp_json_appended(*list, item);
}
