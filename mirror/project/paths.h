/* paths.h - keeps the files that a project names below one folder. People pass projects around, so a path has to mean
 * the same on every system, and is judged by the rules of all of them. */
#pragma once

#include "project/document.h"

/* Makes the path by which to reach a text's file or folder. `folder` is empty or ends with a separator. */
odp_status project_path_resolve(const char *folder, const project_node *name, odp_arena *arena, const char **path,
                                odp_error *err);
/* Fails if a file whose path starts like that is a link: for those that go with a mirror, or fill a folder. */
odp_status project_path_refuse_links(const char *start, odp_error *err);
