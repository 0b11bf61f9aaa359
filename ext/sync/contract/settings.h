/* settings.h - what the user chose for a table: a JSON object whose members are named like the options of `add`.
 * Lists are arrays of text. A setting that is absent has its default. */
#pragma once

#include <jansson.h>

#include "core/error.h"
#include "core/memory.h"

odp_status sync_settings_parse(const char *text, json_t **settings, odp_error *err);
/* Running out of memory shows in the arena. */
const char *sync_settings_text(const json_t *settings, odp_arena *arena);

/* NULL if absent. */
const char *sync_setting_text(const json_t *settings, const char *name);
/* NULL after the last item. */
const char *sync_setting_item(const json_t *settings, const char *name, size_t index);
int64_t sync_setting_number(const json_t *settings, const char *name, int64_t otherwise);
bool sync_setting_flag(const json_t *settings, const char *name);
bool sync_setting_differs(const json_t *a, const json_t *b, const char *name);
