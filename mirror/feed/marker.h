/* marker.h - the claim of a feed's latest batch, kept outside the mirror. The mirror records each claim before the
 * marker does, so one that the mirror does not know was written by another mirror, or by another life of this one.
 * A folder or S3 holds its own marker. That of a command or a stream lies in the user's configuration folder. */
#pragma once

#include "feed/run.h"

/* For a target that can be read. Fails unless it is where the position says. */
odp_status feed_marker_check_target(feed_run *run, odp_error *err);
/* Appends the name and the contents of its marker for the batch that is under way. */
odp_status feed_marker_spell(const feed_run *run, odp_buf *name, odp_buf *text, odp_error *err);

/* For a command or a stream. Fails if it has had batches that the position does not know; a restart moves past their
 * numbers. */
odp_status feed_marker_check_command(feed_run *run, odp_error *err);
/* Records the batch that is under way, whose last record has the number `seq`. */
odp_status feed_marker_write_command(const feed_run *run, int64_t seq, odp_error *err);
