/* Here a proxy is named by variables, and the authorities are in libcurl's file. */
#include "core/os/internet.h"

const char *odp_internet_proxy(const char *origin, const char *host, odp_arena *arena)
{
    (void)origin, (void)host, (void)arena;
    return NULL;
}

bool odp_internet_verifies_servers(void)
{
    return true;
}

bool odp_internet_takes_key_files_in_tls13(void)
{
    return true;
}

void odp_internet_add_authorities(odp_buf *pem)
{
    (void)pem;
}
