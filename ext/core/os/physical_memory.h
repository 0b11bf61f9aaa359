/* physical_memory.h - how much memory the machine has. */
#pragma once

#include <stdint.h>

/* Less where a container allows less. 0 if the system does not say. */
uint64_t odp_physical_memory_bytes(void);
