#include "export/files/staged.h"

enum { STEP_BYTES = 64 << 10 };

static odp_status send_file(odp_output *scratch, const export_sink *sink, odp_error *err)
{
    char bytes[STEP_BYTES];
    for (;;) {
        size_t size = sizeof bytes;
        ODP_TRY(odp_output_read(scratch, bytes, &size, err));
        if (!size) return ODP_OK;
        ODP_TRY(sink->write(sink->context, bytes, size, err));
    }
}

odp_status export_staged(export_builder *build, export_job *job, odp_error *err)
{
    const char *in_place = job->file ? odp_output_temporary_path(job->file) : NULL;
    if (in_place) return build(job, in_place, err);
    odp_output *scratch;
    ODP_TRY(odp_output_open_scratch(&scratch, err));
    odp_status rc = build(job, odp_output_temporary_path(scratch), err);
    if (rc == ODP_OK) rc = send_file(scratch, &job->sink, err);
    odp_output_close(scratch);
    return rc;
}
