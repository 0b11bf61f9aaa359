#include "export/files/split.h"

#include <stdlib.h>

#include "core/os/file.h"
#include "export/files/pieces.h"
#include "export/files/target.h"

enum { MOST_PARTS = 99999 }; /* five digits keep the names in order */

typedef struct splitter {
    export_split *split;
    odp_arena names;
    odp_output **parts;
    size_t part_capacity;
    int part_count;
    const char **stale;
    size_t stale_capacity;
    int stale_count;
} splitter;

/* NULL if out of memory. */
static const char *part_path(splitter *self, long number)
{
    const char *path = self->split->path;
    size_t stem = export_path_stem(path);
    char *name = sqlite3_mprintf("%.*s.part%05ld%s", (int)stem, path, number, path + stem);
    const char *kept = odp_arena_text(&self->names, name);
    sqlite3_free(name);
    return kept;
}

static odp_status write_part(splitter *self, export_format *format, export_job *job, odp_error *err)
{
    if (self->part_count == MOST_PARTS)
        return odp_fail_hint(err, ODP_USAGE, "raise --rows-per-file", "that makes more than %d files", MOST_PARTS);
    const char *path = part_path(self, self->part_count + 1);
    if (!path || !odp_grow(&self->parts, &self->part_capacity, (size_t)self->part_count + 1, sizeof(odp_output *)))
        return odp_fail_memory(err);
    odp_output *output;
    ODP_TRY(export_check_target(path, self->split->mirror_path, err));
    ODP_TRY(odp_output_open(path, &output, err));
    self->parts[self->part_count++] = output;
    ODP_TRY(export_to_output(format, job, output, err));
    return odp_output_finish(output, err);
}

static odp_status write_parts(splitter *self, export_format *format, export_job *job, export_pieces *pieces,
                              odp_error *err)
{
    for (;;) {
        bool has_rows;
        ODP_TRY(export_pieces_advance(pieces, &has_rows, err));
        if (!has_rows && self->part_count) return ODP_OK;
        ODP_TRY(write_part(self, format, job, err));
    }
}

static odp_status note_if_stale(void *context, const char *sibling, odp_error *err)
{
    splitter *self = context;
    size_t number_at = export_path_stem(self->split->path) + strlen(".part");
    long number = strlen(sibling) > number_at ? strtol(sibling + number_at, NULL, 10) : 0;
    if (number <= self->part_count || number > MOST_PARTS) return ODP_OK;
    const char *path = part_path(self, number);
    if (!path || !odp_grow(&self->stale, &self->stale_capacity, (size_t)self->stale_count + 1, sizeof *self->stale))
        return odp_fail_memory(err);
    if (sqlite3_stricmp(path, sibling) != 0 || !odp_file_is_same(path, sibling)) return ODP_OK;
    self->stale[self->stale_count++] = path;
    return export_check_target(path, self->split->mirror_path, err);
}

static odp_status publish(splitter *self, odp_error *err)
{
    ODP_TRY(odp_output_list_siblings(self->split->path, note_if_stale, self, err));
    ODP_TRY(odp_output_remove_earlier(self->parts[0], err));
    for (int i = 0; i < self->stale_count; i++) {
        odp_file_remove(self->stale[i]);
        if (odp_file_size(self->stale[i]) >= 0)
            return odp_fail_hint(err, ODP_ERROR, "remove it, or give --output another name",
                                 "cannot remove %s, which would pass for a part of this export", self->stale[i]);
    }
    for (int i = self->part_count - 1; i >= 0; i--) ODP_TRY(odp_output_commit(self->parts[i], err));
    return ODP_OK;
}

odp_status export_to_parts(export_format *format, export_job *job, export_split *split, odp_error *err)
{
    splitter self = {.split = split};
    export_pieces pieces = export_pieces_of(job->rows, split->rows_per_file);
    job->rows = &pieces.stream;
    odp_status rc = write_parts(&self, format, job, &pieces, err);
    job->rows = pieces.source;
    if (rc == ODP_OK) rc = publish(&self, err);
    split->file_count = self.part_count;
    split->removed_count = self.stale_count;
    for (int i = 0; i < self.part_count; i++) odp_output_close(self.parts[i]);
    export_pieces_free(&pieces);
    odp_free(self.parts);
    odp_free(self.stale);
    odp_arena_free(&self.names);
    return rc;
}
