/* internet.h - network settings that the platform keeps outside of files and variables, as only Windows does. */
#pragma once

#include "core/buf.h"
#include "core/memory.h"

/* The proxy for an origin such as https://host:44300, or NULL. Running out of memory shows in the arena. */
const char *odp_internet_proxy(const char *origin, const char *host, odp_arena *arena);
/* False where TLS would take any certificate unless libcurl is handed the authorities. */
bool odp_internet_verifies_servers(void);
/* False where TLS 1.3 cannot use the key of a client certificate that comes from a file. */
bool odp_internet_takes_key_files_in_tls13(void);
/* Appends the authorities that are trusted to vouch for servers, as PEM. */
void odp_internet_add_authorities(odp_buf *pem);
