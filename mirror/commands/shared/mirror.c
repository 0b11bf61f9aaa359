#include "commands/shared/mirror.h"

#include "sql/offline.h"

odp_status cli_mirror_open(const cli_call *call, odp_access access, odp_mirror **mirror, odp_error *err)
{
    odp_mirror_host host = {.cancel = *call->cancel, .register_sql = odp_offline_register};
    return odp_mirror_open(call->arguments[0], access, host, mirror, err);
}
