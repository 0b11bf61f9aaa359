/* fields.h - the list of fields that describe shows, for a source or for a mirrored table. */
#pragma once

#include <jansson.h>

#include "commands/command.h"
#include "core/schema.h"

/* Fills a zeroed schema with the fields whose name or label has all words of --find and of the arguments after the
 * second. A source's ODQ_ fields are left out, since they become no columns. */
odp_status cli_fields_find(const cli_call *call, const odp_schema *all, bool is_source, odp_schema *found,
                           odp_error *err);
/* Whether the command names any such words. */
bool cli_fields_are_searched(const cli_call *call);

odp_status cli_fields_print(const odp_schema *fields, bool is_source, odp_error *err);
/* Both give NULL if out of memory. The second names the fields in which the bool at that offset is set. */
json_t *cli_fields_json(const odp_schema *fields);
json_t *cli_fields_json_names(const odp_schema *fields, size_t flag_offset);
