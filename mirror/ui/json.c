#include "ui/json.h"

#include <stdlib.h>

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
