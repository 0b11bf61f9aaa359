#include "odata/read/reread.h"

#include "odata/read/split.h"

enum {
    MOST_PASSES = 8,
    PASSES_IN_PAGES = 2, /* after these, one reply is asked for, since nothing can change within one */
    TRICKLES = 3,
    MOST_SPLITS = 3,
    MOST_IDLE_LINKS = 1000,
    REPLIES_BETWEEN_SKIP_TRIALS = 64,
};

typedef struct pass {
    odp_digest digest;
    odp_reply first, latest;
    int64_t replies; /* that had rows */
    int trickles;
    int idle_links; /* replies in a row that were empty, or the same as the one before */
    bool has_begun, is_shifted;
    odp_cycle_detector cycles;
} pass;

struct odp_reread {
    odp_windows *windows;
    odp_held held;
    enum { READING, JUDGING, SPLITTING, HANDING_OUT } phase;
    bool follows_links; /* since $skip does not work */
    bool gives_links;
    bool has_seemed_short; /* once may be a row that was added after the pass */
    int passes, splits;
    odp_split split;
    pass now, before;
    odp_buf link;
};

odp_status odp_reread_open(odp_windows *windows, sqlite3 *db, odp_reread **reread, odp_error *err)
{
    if (!(*reread = odp_alloc(sizeof **reread))) return odp_fail_memory(err);
    **reread = (odp_reread){.windows = windows, .held = {.db = db}};
    return ODP_OK;
}

void odp_reread_close(odp_reread *self)
{
    if (!self) return;
    odp_held_close(&self->held);
    odp_split_close(&self->split);
    odp_buf_free(&self->link);
    odp_free(self);
}

static odp_window choose_window(odp_reread *self)
{
    const pass *before = &self->before;
    int64_t page_size = self->windows->page_size;
    if (self->follows_links && self->now.has_begun) return (odp_window){.link = odp_buf_text(&self->link)};
    if (self->follows_links) return (odp_window){.top = self->gives_links ? 0 : ODP_ALL_ROWS};
    /* A service can lose the same rows each time that it is asked alike, so the seams of two passes differ. */
    self->now.is_shifted = before->replies > 1 && !before->is_shifted;
    if (self->now.is_shifted && !self->now.has_begun) return (odp_window){.top = (before->first.rows + 1) / 2};
    bool asks_for_all = self->passes >= PASSES_IN_PAGES && !self->gives_links;
    return (odp_window){.skip = self->now.digest.rows, .top = asks_for_all ? ODP_ALL_ROWS : page_size};
}

static odp_status read_reply(odp_reread *self, odp_error *err)
{
    odp_windows *windows = self->windows;
    pass *now = &self->now;
    odp_digest sum = now->digest;
    ODP_TRY(odp_held_keep(&self->held, sum.rows, err));
    ODP_TRY(odp_windows_ask(windows, choose_window(self), err));
    ODP_TRY(odp_held_add_reply(&self->held, windows, &sum, err));
    const odp_reply *reply = &windows->reply;
    /* Without a key, replies may look alike and be other rows, unless the link counts on a $skip that does not work. */
    bool is_telling = windows->key_count || (windows->skip_fails && strstr(odp_buf_text(&windows->link), "$skip="));
    bool is_repeat = is_telling && reply->first == now->latest.first && reply->last == now->latest.last;
    now->idle_links = !reply->rows || is_repeat ? now->idle_links + 1 : 0;
    now->digest = sum;
    now->latest = windows->reply;
    if (!now->has_begun) now->first = windows->reply;
    now->trickles += now->has_begun && 4 * now->latest.rows <= now->first.rows + 2 && now->first.rows > 2;
    now->has_begun = true;
    now->replies += now->latest.rows > 0;
    self->gives_links |= now->latest.has_link;
    self->link.size = 0;
    odp_buf_add(&self->link, windows->link.data, windows->link.size);
    self->phase = JUDGING;
    return odp_buf_check(&self->link, err);
}

static odp_status hand_out(odp_reread *self, odp_error *err)
{
    bool has_twins = true;
    bool fits;
    if (self->windows->key_count) ODP_TRY(odp_held_has_twins(&self->held, &has_twins, err));
    ODP_TRY(odp_held_subtract_seen(&self->held, !has_twins, &fits, err));
    if (fits) {
        self->phase = HANDING_OUT;
        return ODP_OK;
    }
    odp_error_set(err, ODP_LATER, "rows changed in SAP while they were read, and no key tells which");
    err->cause = ODP_CAUSE_PAGE_GONE;
    return odp_hint(err, "try again");
}

/* With a true key, a row that was only updated between two passes does no harm. */
static odp_status compare_passes(odp_reread *self, bool *agree, odp_error *err)
{
    const odp_digest *now = &self->now.digest;
    const odp_digest *before = &self->before.digest;
    bool has_twins = false;
    *agree = self->before.has_begun && now->rows == before->rows && now->names == before->names;
    if (*agree && now->contents != before->contents) ODP_TRY(odp_held_has_twins(&self->held, &has_twins, err));
    *agree &= !has_twins;
    return ODP_OK;
}

static odp_status begin_pass(odp_reread *self, odp_error *err)
{
    if (++self->passes >= MOST_PASSES)
        return odp_fail_hint(err, ODP_LATER, "try again when the source is quiet, or read less of it, with a filter",
                             "no two of %d reads gave the same rows: they keep changing, or SAP pages them in no fixed "
                             "order",
                             MOST_PASSES);
    self->before = self->now;
    self->now = (pass){0};
    self->phase = READING;
    return ODP_OK;
}

static odp_status begin_split(odp_reread *self, uint64_t last, odp_error *err)
{
    const odp_batch *batch = self->held.last_batch;
    ODP_TRY(odp_held_expect(&self->held, last, err));
    self->splits++;
    self->phase = SPLITTING;
    return odp_split_begin(&self->split, self->windows, (odp_row){batch, batch->row_count - 1}, self->now.digest.rows,
                           err);
}

/* A filter that SAP misreads may lose rows, so the ranges must add up to all that was known of the set. */
static odp_status split(odp_reread *self, odp_error *err)
{
    odp_split *parts = &self->split;
    if (parts->state == ODP_SPLIT_GOES_ON) return odp_split_next(parts, self->windows, &self->held, err);
    bool has_all;
    ODP_TRY(odp_held_has_expected(&self->held, &has_all, err));
    if (parts->state == ODP_SPLIT_DONE && has_all && parts->rows >= parts->cap && parts->rows >= self->now.latest.count)
        return hand_out(self, err);
    if (parts->state == ODP_SPLIT_UNUSABLE) self->splits = MOST_SPLITS;
    return begin_pass(self, err);
}

static odp_status judge_links(odp_reread *self, odp_error *err)
{
    pass *now = &self->now;
    if (now->latest.has_link) {
        if (now->idle_links > MOST_IDLE_LINKS)
            return odp_fail_hint(err, ODP_ERROR, "have the service's paging mended",
                                 "SAP's next links go on, but bring no new rows");
        self->phase = READING;
        return odp_cycle_detector_visit(&now->cycles, odp_buf_text(&self->link), err);
    }
    uint64_t last = now->first.first;
    bool has_last = true;
    bool agree;
    if (now->digest.rows) ODP_TRY(odp_windows_find_last(self->windows, now->first.top, &last, err));
    if (!self->gives_links && now->digest.rows > 1 && self->splits < MOST_SPLITS &&
        odp_split_is_possible(self->windows))
        return begin_split(self, last, err);
    bool is_at_an_end = last == now->first.first || last == now->latest.last;
    if (!is_at_an_end) ODP_TRY(odp_held_has(&self->held, last, &has_last, err));
    ODP_TRY(compare_passes(self, &agree, err));
    bool is_all = has_last && now->latest.count <= now->digest.rows && odp_reply_may_be_all(&now->latest) &&
                  self->split.rows <= now->digest.rows;
    if (is_all && (agree || (!now->first.has_link && is_at_an_end))) return hand_out(self, err);
    bool is_short = agree && self->has_seemed_short;
    self->has_seemed_short |= agree;
    if (!is_short) return begin_pass(self, err);
    return odp_fail_hint(err, ODP_ERROR,
                         "if rows were being deleted meanwhile, try again; otherwise read it in smaller parts, with a "
                         "filter, or have the service's paging mended",
                         "SAP has more rows than the %lld that it sends, gives no link to them, and ignores $skip",
                         (long long)now->digest.rows);
}

static odp_status judge(odp_reread *self, odp_error *err)
{
    odp_windows *windows = self->windows;
    pass *now = &self->now;
    const odp_reply *latest = &now->latest;
    if (self->follows_links) return judge_links(self, err);
    /* A set that was empty just then has passed the trial of $skip falsely, and would be read for ever. */
    if (latest->rows && now->replies % REPLIES_BETWEEN_SKIP_TRIALS == 0) windows->skip_works = false;
    if (latest->rows) ODP_TRY(odp_windows_try_skip(windows, err));
    if (windows->skip_fails || (!latest->rows && latest->has_link)) {
        self->follows_links = true;
        if (latest->skip == 0 && odp_reply_may_be_all(latest)) return judge_links(self, err);
        self->before = *now = (pass){0};
        self->phase = READING;
        return ODP_OK;
    }
    bool is_counted = windows->count_is_total && latest->count == now->digest.rows && !latest->has_link;
    if (latest->skip == 0 && (is_counted || !latest->rows)) return hand_out(self, err);
    if (latest->rows && !is_counted) {
        self->phase = READING;
        if (now->trickles < TRICKLES) return ODP_OK;
        now->has_begun = false; /* rows are added as fast as we ask, so this pass has no end to compare */
        return begin_pass(self, err);
    }
    bool agree;
    ODP_TRY(compare_passes(self, &agree, err));
    return agree ? hand_out(self, err) : begin_pass(self, err);
}

odp_status odp_reread_next(odp_reread *self, odp_batch **batch, bool *is_complete, odp_error *err)
{
    *batch = NULL;
    *is_complete = false;
    if (self->phase == READING) return read_reply(self, err);
    if (self->phase == SPLITTING) return split(self, err);
    if (self->phase == JUDGING) return judge(self, err);
    ODP_TRY(odp_held_next(&self->held, self->windows->read->schema->count, batch, err));
    *is_complete = !*batch;
    return ODP_OK;
}
