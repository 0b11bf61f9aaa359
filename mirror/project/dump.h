/* dump.h - writes the project file that gives the same tables and views as a mirror has. */
#pragma once

#include "core/buf.h"
#include "store/mirror.h"

/* It names no address, user or position, and holds no row. */
odp_status project_dump(odp_mirror *mirror, odp_buf *text, odp_error *err);
