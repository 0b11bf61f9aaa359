/* run.h - the order of a project's run: plan, tables, sync, views, checks, label and outputs. */
#pragma once

#include "commands/command.h"
#include "project/project.h"

/* The call has the options of the command `run`. */
odp_status project_run(const cli_call *call, const project_file *project, odp_error *err);
