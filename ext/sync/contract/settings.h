/* settings.h - what the user chose for a table. A member that is zero has its default. They are stored as a JSON object
 * whose members are named as in settings.def. */
#pragma once

#include "core/amounts.h"
#include "core/texts.h"

typedef enum odp_apply { ODP_UPSERT, ODP_SUM, ODP_APPEND } odp_apply;
/* Each ends with NULL, and starts with the default. */
extern const char *const odp_apply_names[];
extern const char *const odp_storage_names[];

/* What changing a setting does. These are bits, so that a caller can ask for several. */
typedef enum odp_effect {
    ODP_EFFECT_PLACE = 1,   /* where the table is and whom it asks; stored in columns of odp_tables */
    ODP_EFFECT_READING = 2, /* how later syncs read; the stored rows stay right, or are put right without SAP */
    ODP_EFFECT_ROWS = 4,    /* what the rows mean: the contract decides whether they can stay */
    ODP_EFFECT_ANY = 7,
} odp_effect;

typedef enum odp_table_setting_kind {
    ODP_TAKES_FLAG,
    ODP_TAKES_COUNT,
    ODP_TAKES_DURATION,
    ODP_TAKES_TEXT,
    ODP_TAKES_CHOICE,
    ODP_TAKES_NAMES, /* of fields, typed as one list */
    ODP_TAKES_TEXTS, /* typed one by one */
} odp_table_setting_kind;

#define ODP_TYPE_OF_FLAG bool
#define ODP_TYPE_OF_COUNT int64_t
#define ODP_TYPE_OF_DURATION int64_t
#define ODP_TYPE_OF_TEXT const char *
#define ODP_TYPE_OF_CHOICE const char *
#define ODP_TYPE_OF_NAMES odp_texts
#define ODP_TYPE_OF_TEXTS odp_texts

/* Borrows its texts. */
typedef struct odp_table_settings {
#define PLACE(kind, member, ...) ODP_TYPE_OF_##kind member;
#define SETTING PLACE
#include "sync/contract/settings.def"
#undef PLACE
#undef SETTING
} odp_table_settings;

typedef struct odp_table_setting {
    const char *name; /* NULL ends the list */
    size_t offset;
    const char *const *choices;
    odp_table_setting_kind kind;
    odp_effect effect;
} odp_table_setting;

extern const odp_table_setting odp_table_setting_list[];

/* What one command asks for: each member of `given` that is not zero replaces that setting. Starts zeroed. */
typedef struct odp_settings_change {
    odp_table_settings given;
    uint32_t unset; /* a bit for each place in odp_table_setting_list */
} odp_settings_change;

/* These take what the user typed, and fail with ODP_USAGE. A text of kind TEXTS is added to those before it. */
odp_status odp_settings_put_text(odp_table_settings *settings, const odp_table_setting *setting, const char *text,
                                 odp_arena *arena, odp_error *err);
odp_status odp_settings_put_number(odp_table_settings *settings, const odp_table_setting *setting, int64_t number,
                                   odp_error *err);
odp_status odp_settings_unset(odp_settings_change *change, const char *name, odp_error *err);

/* Applies the part of a change that has one of the `effects`. */
void odp_settings_apply(odp_table_settings *settings, const odp_settings_change *change, unsigned effects);
/* The change that leads from one to the other. It unsets each setting that differs, and gives it its wanted value. */
odp_settings_change odp_settings_change_to(const odp_table_settings *old, const odp_table_settings *wanted,
                                           unsigned effects);
bool odp_settings_differ(const odp_table_settings *a, const odp_table_settings *b, unsigned effects);
odp_apply odp_settings_apply_mode(const odp_table_settings *settings);

/* The stored form of the settings with one of the `effects`. NULL if out of memory. */
json_t *odp_settings_to_json(const odp_table_settings *settings, unsigned effects);
odp_status odp_settings_from_json(const json_t *object, odp_arena *arena, odp_table_settings *settings, odp_error *err);
/* The same as text. Running out of memory shows in the arena. */
const char *odp_settings_write(const odp_table_settings *settings, unsigned effects, odp_arena *arena);
odp_status odp_settings_read(const char *text, odp_arena *arena, odp_table_settings *settings, odp_error *err);
