#include "feed/partition.h"

#include "core/key.h"
#include "export/spell.h"
#include "export/unicode.h"
#include "feed/digest.h"

enum { MOST_KEY_BYTES = 256 };

odp_status feed_partition_check(const char *template, odp_error *err)
{
    for (const char *at = template; *(at += strcspn(at, "{}")); at++) {
        size_t size = *at == '{' ? strcspn(at + 1, "{}") : 0;
        if (!size || at[size + 1] != '}')
            return odp_fail_hint(err, ODP_USAGE,
                                 "use {table}, {key}, {system} and fields of the key, as in {table}/{VBELN}",
                                 "--partition-key has a brace that encloses no name");
        at += size + 1;
    }
    return ODP_OK;
}

/* Appends the text up to the next placeholder, and returns that one's name, or NULL at the end. */
static const char *next_name(feed_partition *self, const char **at)
{
    size_t size = strcspn(*at, "{");
    odp_buf_add(&self->filled, *at, size);
    if (!(*at)[size]) return NULL;
    const char *name = *at + size + 1;
    *at = strchr(name, '}') + 1;
    self->name.size = 0;
    odp_buf_add(&self->name, name, (size_t)(*at - 1 - name));
    return odp_buf_text(&self->name);
}

/* The others go by their small letters, so that {KEY} can name a field. */
static bool names_field(const char *name)
{
    return strcmp(name, "table") != 0 && strcmp(name, "key") != 0 && strcmp(name, "system") != 0;
}

odp_status feed_partition_open(feed_partition *partition, const odp_schema *fields, odp_error *err)
{
    partition->fields = fields;
    ODP_TRY(feed_partition_check(partition->template, err));
    for (const char *at = partition->template, *name; (name = next_name(partition, &at));) {
        int column;
        ODP_TRY(odp_buf_check(&partition->name, err));
        if (!names_field(name)) continue;
        if (odp_schema_require(fields, name, &column, err) != ODP_OK) return odp_context(err, "--partition-key");
        if (!fields->fields[column].key)
            return odp_fail_hint(
                err, ODP_USAGE, "use fields of the key, or {key} for all of them",
                "--partition-key names %s, which can change, so a row's changes could come out of order", name);
    }
    return ODP_OK;
}

void feed_partition_fit(odp_buf *key, odp_buf *out)
{
    size_t start = out->size;
    odp_add_printable(odp_buf_text(key), key->size, false, out);
    out->failed |= key->failed;
    if (out->size == start) odp_buf_byte(out, '_');
    if (out->size - start <= MOST_KEY_BYTES || out->failed) return;
    char digest[FEED_DIGEST_BYTES];
    feed_digest_texts((const char *[]){odp_buf_text(out) + start}, 1, digest);
    out->size = start + MOST_KEY_BYTES - strlen(digest);
    while (((unsigned char)out->data[out->size] & 0xC0) == 0x80) out->size--;
    odp_buf_puts(out, digest);
}

void feed_partition_add_key(feed_partition *partition, odp_row row, odp_buf *out)
{
    const odp_schema *fields = partition->fields;
    odp_buf *filled = &partition->filled;
    filled->size = 0;
    for (const char *at = partition->template, *name; (name = next_name(partition, &at));) {
        int column = names_field(name) ? odp_schema_find(fields, name) : -1;
        if (column >= 0)
            export_spell_printable(&fields->fields[column], odp_row_cell(row, column), filled);
        else if (strcmp(name, "key") == 0)
            odp_key_json(fields, row, filled);
        else
            odp_buf_puts(filled, strcmp(name, "table") == 0 ? partition->table : partition->system);
    }
    filled->failed |= partition->name.failed;
    feed_partition_fit(filled, out);
}

void feed_partition_close(feed_partition *partition)
{
    odp_buf_free(&partition->name);
    odp_buf_free(&partition->filled);
}
