#include "commands/shared/mirror.h"

#include "functions/functions.h"
#include "store/waiting.h"
#include "ui/print.h"

static bool is_sync(const cli_call *call)
{
    return strcmp(call->command->name, "sync") == 0 || strcmp(call->command->name, "run") == 0;
}

static void tell_of_wait(void *context, const char *text)
{
    const cli_call *call = context;
    cli_note("%s: %s", call->arguments[0], text);
}

odp_status cli_mirror_open(const cli_call *call, odp_access access, odp_mirror **mirror, odp_error *err)
{
    odp_mirror_host host = {.cancel = *call->cancel,
                            .register_sql = cli_functions_register,
                            .wait_ms = ODP_USUAL_FILE_WAIT_MS,
                            .is_sync = is_sync(call),
                            .notice = tell_of_wait,
                            .notice_context = (void *)call};
    *mirror = NULL;
    if (access != ODP_ACCESS_READ) ODP_TRY(odp_waiting_read_limit(&host.wait_ms, err));
    return odp_mirror_open(call->arguments[0], access, host, mirror, err);
}
