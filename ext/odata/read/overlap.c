#include "odata/read/overlap.h"

#include "odata/read/seen.h"
#include "odata/read/split.h"

enum {
    MOST_SETBACKS = 24, /* with no new row between them; enough to step back through any set */
    STALL_SETBACKS = 8, /* what a reply counts for that gets no further */
    TRICKLES = 3,
    NEW_BEGINNINGS = 3,
    PROBED_ROWS = 16,
    LEAST_PROBED_PAIRS = 3,
    LEAST_ASCENDING_ROWS = 32, /* fewer may be in order by chance */
};

/* What is to be done before anything else. Each takes requests of its own, so it must be able to fail and be redone. */
typedef enum chore { READ_ON, CHECK_SKIP, CHECK_ONLY_REPLY, CHECK_ORDER, GIVE_UP, START_OVER } chore;

/* The reply in hand. */
typedef struct reading {
    bool is_joined; /* it counts */
    bool is_exact;  /* its first row is where it was */
    bool met_frontier;
    int64_t taken, fresh;
    int64_t first_hit, last_hit;             /* if it is not joined: the offsets of known rows in it, or -1 */
    odp_row_id last_rows[ODP_BOOKMARK_ROWS]; /* a ring */
} reading;

struct odp_overlap {
    odp_windows *windows;
    odp_seen seen;
    odp_bookmark at;
    chore chore;
    int64_t skip; /* of the next request */
    int64_t back; /* how far before the offset that is meant to be */
    int64_t replies, known_rows, first_count;
    int setbacks, trickles, new_beginnings;
    bool is_searching; /* for the rows of the bookmark that it was opened with */
    bool has_frontier;
    uint64_t frontier; /* no row that has been handed out comes after this one */
    odp_reply previous;
    reading now;
    odp_buf key_above, highest_key;
};

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* A hundredth of a page rides out small changes without a second request. */
static int64_t usual_overlap(const odp_overlap *self)
{
    return least(1 + self->at.longest / 100, ODP_BOOKMARK_ROWS / 2);
}

static void go_back(odp_overlap *self, int64_t back)
{
    self->back = least(back, self->at.offset);
    self->skip = self->at.offset - self->back;
}

odp_status odp_overlap_open(odp_windows *windows, sqlite3 *db, const odp_bookmark *from, odp_overlap **overlap,
                            odp_error *err)
{
    odp_overlap *self = *overlap = odp_alloc(sizeof *self);
    if (!self) return odp_fail_memory(err);
    self->windows = windows;
    self->at = (odp_bookmark){.is_calm = true, .is_ascending = true};
    if (from) {
        self->at = self->seen.resumed = *from;
        self->is_searching = self->has_frontier = true;
        self->frontier = from->rows[from->row_count - 1].name;
        self->known_rows = from->offset;
        go_back(self, usual_overlap(self));
    }
    if (odp_seen_open(&self->seen, db, err) == ODP_OK) return ODP_OK;
    odp_overlap_close(self);
    *overlap = NULL;
    return err->status;
}

void odp_overlap_close(odp_overlap *self)
{
    if (!self) return;
    odp_seen_close(&self->seen);
    odp_buf_free(&self->key_above);
    odp_buf_free(&self->highest_key);
    odp_free(self);
}

void odp_overlap_bookmark(const odp_overlap *self, odp_bookmark *bookmark)
{
    *bookmark = self->at;
    bookmark->form = self->windows->form;
    bookmark->row_count = (int)least(self->now.taken, ODP_BOOKMARK_ROWS);
    for (int i = 0; i < bookmark->row_count; i++)
        bookmark->rows[i] = self->now.last_rows[(self->now.taken - bookmark->row_count + i) % ODP_BOOKMARK_ROWS];
}

static odp_status look_up(odp_overlap *self, odp_row row, odp_row_id *id, odp_sighting *before, odp_error *err)
{
    odp_windows *windows = self->windows;
    ODP_TRY(odp_windows_identify(windows, row, id, err));
    if (!windows->key_count) odp_buf_add(&windows->name, &self->known_rows, sizeof self->known_rows);
    ODP_TRY(odp_buf_check(&windows->name, err));
    return odp_seen_find(&self->seen, &windows->name, *id, before, err);
}

static bool is_past(const odp_buf *key, const odp_buf *other)
{
    return odp_bytes_compare(other->data, other->size, key->data, key->size) < 0;
}

static odp_status keep_key(odp_buf *kept, const odp_buf *key, odp_error *err)
{
    kept->size = 0;
    odp_buf_add(kept, key->data, key->size);
    return odp_buf_check(kept, err);
}

/* Some services sort only within each reply, which shows in a new row that is not past those of earlier replies. */
static odp_status note_order(odp_overlap *self, odp_row row, bool is_known, odp_error *err)
{
    if (!self->at.is_ascending) return ODP_OK;
    const odp_buf *key = odp_windows_rank(self->windows, row);
    ODP_TRY(odp_buf_check(key, err));
    bool is_highest = !self->highest_key.size || is_past(key, &self->highest_key);
    self->at.is_ascending = is_highest || (is_known && (!self->now.taken || is_past(key, &self->key_above)));
    if (is_highest) ODP_TRY(keep_key(&self->highest_key, key, err));
    return keep_key(&self->key_above, key, err);
}

static odp_status take_row(odp_overlap *self, odp_row row, bool *is_fresh, odp_error *err)
{
    reading *now = &self->now;
    int64_t offset = self->windows->reply.skip + now->taken;
    odp_row_id id;
    odp_sighting met;
    *is_fresh = false;
    ODP_TRY(look_up(self, row, &id, &met, err));
    if (met.is_known && met.reply == self->replies) { /* twice in one reply, so the key is not a true one */
        self->chore = GIVE_UP;
        return ODP_OK;
    }
    ODP_TRY(note_order(self, row, met.is_known, err));
    self->at.is_calm &= met.is_known ? met.offset == offset : offset >= self->at.offset;
    *is_fresh = !met.is_known;
    self->known_rows += *is_fresh;
    now->fresh += *is_fresh;
    now->met_frontier |= id.name == self->frontier;
    now->last_rows[now->taken++ % ODP_BOOKMARK_ROWS] = id;
    met.offset = offset;
    met.reply = self->replies;
    return odp_seen_save(&self->seen, &self->windows->name, id, &met, err);
}

/* Replaces the batch with its rows that have not been met before, or with NULL. */
static odp_status take_rows(odp_overlap *self, odp_batch **batch, odp_error *err)
{
    odp_batch *all = *batch;
    odp_row fresh[ODP_BATCH_ROWS];
    int count = 0;
    for (odp_row row = {all, 0}; row.index < all->row_count && self->chore == READ_ON; row.index++) {
        bool is_fresh;
        ODP_TRY(take_row(self, row, &is_fresh, err));
        if (is_fresh) fresh[count++] = row;
    }
    if (count == all->row_count) return ODP_OK;
    odp_batch *some = count ? odp_batch_new(all->column_count) : NULL;
    if (count && !some) return odp_fail_memory(err);
    if (some) odp_batch_gather(some, fresh, count);
    odp_batch_free(all);
    *batch = some;
    return some ? odp_batch_seal(some, err) : ODP_OK;
}

/* The same first row at another offset is the sign of a service that ignores $skip. */
static bool doubts_skip(odp_overlap *self)
{
    const odp_reply *reply = &self->windows->reply;
    const odp_reply *previous = &self->previous;
    if (self->windows->skip_works || !previous->rows || reply->first != previous->first ||
        reply->skip == previous->skip)
        return false;
    bool has_only_reply = self->replies == 2 && previous->skip == 0 && odp_reply_may_be_all(previous);
    self->chore = has_only_reply ? CHECK_ONLY_REPLY : CHECK_SKIP;
    return true;
}

static odp_status try_to_join(odp_overlap *self, odp_row first, odp_error *err)
{
    int64_t skip = self->windows->reply.skip;
    odp_row_id id;
    odp_sighting met;
    ODP_TRY(look_up(self, first, &id, &met, err));
    self->now.is_joined = met.is_known || skip == 0;
    self->now.is_exact = met.is_known && met.offset == skip;
    /* After a pause nothing says which rows at the top were handed out, and starting over reads no more of them. */
    if (skip == 0 && !met.is_known && self->seen.resumed.row_count) self->chore = START_OVER;
    self->is_searching &= !self->now.is_joined;
    /* A service that does not sort may have moved this row because it changed, and its neighbours with it. */
    if (met.is_known && !self->now.is_exact && met.content != id.content) self->at.is_ascending = false;
    return ODP_OK;
}

/* After a pause the rows may lie anywhere, so a reply that does not count still shows where to ask next. */
static odp_status search(odp_overlap *self, const odp_batch *batch, odp_error *err)
{
    const odp_reply *reply = &self->windows->reply;
    for (odp_row row = {batch, 0}; row.index < batch->row_count; row.index++) {
        odp_row_id id;
        odp_sighting met;
        ODP_TRY(look_up(self, row, &id, &met, err));
        if (!met.is_known) continue;
        self->now.last_hit = reply->skip + reply->rows - batch->row_count + row.index;
        if (self->now.first_hit < 0) self->now.first_hit = self->now.last_hit;
    }
    return ODP_OK;
}

static void set_back(odp_overlap *self)
{
    odp_windows_drop(self->windows);
    self->previous = self->windows->reply;
    if (self->now.first_hit >= 0)
        self->skip = (self->now.first_hit + self->now.last_hit) / 2;
    else
        go_back(self, self->back ? 4 * self->back : usual_overlap(self));
    if (++self->setbacks > MOST_SETBACKS) self->chore = GIVE_UP;
}

/* Also for a reply that was cut off. Returns whether its last rows are the furthest that have been handed out. */
static bool move_on(odp_overlap *self)
{
    const odp_reply *reply = &self->windows->reply;
    const reading *now = &self->now;
    bool is_furthest = now->taken && (now->met_frontier || !self->has_frontier);
    if (is_furthest) self->frontier = reply->last;
    self->has_frontier |= is_furthest;
    if (now->fresh) self->setbacks = 0;
    self->previous = *reply;
    self->at.offset = reply->skip + reply->rows;
    if (reply->rows > self->at.longest) self->at.longest = reply->rows;
    int64_t back = least(now->is_exact ? self->back / 2 : self->back, self->at.longest / 2);
    go_back(self, back > usual_overlap(self) ? back : usual_overlap(self));
    return is_furthest;
}

/* A reply without a link may still have been capped, unless a longer one has come. */
static bool is_last(odp_overlap *self)
{
    const odp_reply *reply = &self->windows->reply;
    int64_t end = reply->skip + reply->rows;
    bool is_short = odp_reply_may_be_all(reply) && reply->count <= end &&
                    (reply->rows < self->at.longest || end == 0 || (end == 1 && reply->count == 1));
    /* Rows that are added as fast as we ask would otherwise be chased for ever. */
    self->trickles = is_short && self->now.fresh <= self->at.longest / 4 + 1 ? self->trickles + 1 : 0;
    /* The last of them was asked for from further back. If it is no longer for that, SAP has lowered its cap. */
    if (self->trickles == TRICKLES && reply->skip > 0 && reply->rows <= self->previous.rows) {
        self->at.longest = reply->rows;
        self->trickles = 0;
        return false;
    }
    bool has_run_dry = !self->now.fresh && (self->now.met_frontier || end == 0 || self->trickles > 1);
    return is_short && (reply->count == end || has_run_dry || self->trickles == TRICKLES);
}

/* A first reply that seems to be all is followed by a request for the rows after it, which costs no row. */
static bool seems_all(const odp_overlap *self, const odp_reply *reply)
{
    return self->replies == 1 && reply->skip == 0 && odp_reply_may_be_all(reply) &&
           (reply->count == reply->rows || reply->rows == 1);
}

/* The end has been reached. In a small set, rows that come in a new order each time can look sorted by chance. */
static odp_overlap_step finish(odp_overlap *self)
{
    int64_t count = self->windows->reply.count;
    bool is_small = self->known_rows < LEAST_ASCENDING_ROWS;
    if (self->is_searching) return ODP_OVERLAP_LOST;
    if (is_small && count == self->first_count && count > self->known_rows) return ODP_OVERLAP_UNPROVEN;
    if (self->at.is_calm || (self->at.is_ascending && !is_small)) return ODP_OVERLAP_PROVEN;
    self->chore = CHECK_ORDER;
    return ODP_OVERLAP_GOES_ON;
}

static odp_overlap_step end_reply(odp_overlap *self)
{
    const odp_reply *reply = &self->windows->reply;
    if (!self->windows->key_count) return ODP_OVERLAP_UNPROVEN;
    if (self->replies == 1) self->first_count = reply->count;
    if (!self->now.is_joined && reply->skip > 0) {
        bool confirms_all = self->replies == 2 && !self->back && !reply->rows && !reply->has_link &&
                            (reply->count == reply->skip || reply->skip == 1);
        if (confirms_all) return ODP_OVERLAP_PROVEN;
        set_back(self);
        return ODP_OVERLAP_GOES_ON;
    }
    /* Once may be a large insert. A service that makes up new keys for each reply would never stop. */
    bool is_all_new = reply->skip == 0 && self->replies > 1 && reply->rows && self->now.fresh == reply->rows;
    if (is_all_new && ++self->new_beginnings == NEW_BEGINNINGS) return ODP_OVERLAP_UNPROVEN;
    if (is_last(self)) return finish(self);
    if (!self->now.fresh && reply->skip + reply->rows == self->at.offset) self->setbacks += STALL_SETBACKS;
    bool may_pause = move_on(self);
    if (self->trickles == TRICKLES - 1) go_back(self, self->back + reply->rows);
    if (seems_all(self, reply)) go_back(self, 0);
    bool runs_away = self->at.offset > 2 * (self->known_rows + self->at.longest);
    if (runs_away || self->setbacks > MOST_SETBACKS) return ODP_OVERLAP_UNPROVEN;
    /* Rows in a new order each time would hide from doubts_skip that they are always the same rows. */
    if (!self->at.is_calm && !self->at.is_ascending && !self->windows->skip_works) self->chore = CHECK_SKIP;
    return may_pause && self->chore == READ_ON ? ODP_OVERLAP_MAY_PAUSE : ODP_OVERLAP_GOES_ON;
}

static odp_status ask(odp_overlap *self, odp_error *err)
{
    odp_windows *windows = self->windows;
    const odp_read *read = windows->read;
    int64_t page_size = windows->page_size;
    int64_t top = read->top && !self->replies ? read->top : page_size + least(self->back, page_size);
    self->now = (reading){.first_hit = -1};
    if (odp_windows_ask(windows, (odp_window){.skip = self->skip, .top = top}, err) == ODP_OK) {
        self->replies++;
        return ODP_OK;
    }
    if (!self->skip || windows->skip_works || !odp_windows_is_refusal(err)) return err->status;
    odp_error refusal = *err;
    ODP_TRY(odp_windows_try_skip(windows, err));
    if (windows->skip_works) return (*err = refusal).status;
    self->chore = self->replies == 1 && odp_reply_may_be_all(&self->previous) ? CHECK_ONLY_REPLY : GIVE_UP;
    return ODP_OK;
}

static odp_status use_batch(odp_overlap *self, odp_batch **batch, odp_error *err)
{
    bool is_first = self->windows->reply.rows == (*batch)->row_count;
    if (is_first && doubts_skip(self)) return ODP_OK;
    if (is_first) ODP_TRY(try_to_join(self, (odp_row){*batch, 0}, err));
    if (self->now.is_joined) return take_rows(self, batch, err);
    if (self->is_searching) return search(self, *batch, err);
    set_back(self);
    return ODP_OK;
}

static odp_status read_on(odp_overlap *self, odp_overlap_step *step, odp_batch **batch, odp_error *err)
{
    if (!self->windows->page) return ask(self, err);
    if (odp_windows_next(self->windows, batch, err) != ODP_OK) {
        if (self->now.is_joined) move_on(self);
        if (self->now.is_joined && !self->windows->key_count) self->chore = GIVE_UP;
        self->previous.has_link = true; /* it may have had one */
        return err->status;
    }
    if (!*batch) {
        *step = end_reply(self);
        return ODP_OK;
    }
    odp_status rc = use_batch(self, batch, err);
    if (rc != ODP_OK || !self->now.is_joined) {
        odp_batch_free(*batch);
        *batch = NULL;
    }
    return rc;
}

/* With no way to ask for more, the one reply must show that it is all. Ranges of the key show it better. */
static odp_status check_only_reply(odp_overlap *self, bool *is_proven, odp_error *err)
{
    const odp_reply *only = &self->previous;
    uint64_t last = only->last;
    if (only->rows > 1 && odp_split_is_possible(self->windows)) return ODP_OK;
    ODP_TRY(odp_windows_find_last(self->windows, only->top, &last, err));
    *is_proven = only->count <= only->rows && (last == only->last || last == only->first);
    return ODP_OK;
}

/* SAP's order of text is its own. That it is the key's shows in SAP sending the last rows backwards when asked to.
 * One that sorts only within a reply sends its first rows backwards, which the last reply did not have. */
static odp_status check_order(odp_overlap *self, bool *is_proven, odp_error *err)
{
    odp_batch *batch;
    ODP_TRY(odp_windows_ask(self->windows, (odp_window){.top = PROBED_ROWS, .is_reversed = true}, err));
    ODP_TRY(odp_windows_next(self->windows, &batch, err));
    odp_status rc = ODP_OK;
    int64_t above = 0;
    int known = 0;
    int pairs = 0;
    for (int i = 0; batch && i < least(batch->row_count, PROBED_ROWS); i++) {
        odp_row_id id;
        odp_sighting met;
        if ((rc = look_up(self, (odp_row){batch, i}, &id, &met, err)) != ODP_OK) break;
        if (!met.is_known) continue;
        if (!known && met.reply != self->replies) break;
        pairs += known++ && met.offset == above - 1;
        above = met.offset;
    }
    odp_batch_free(batch);
    *is_proven = pairs >= LEAST_PROBED_PAIRS && 2 * pairs >= known;
    return rc;
}

odp_status odp_overlap_next(odp_overlap *self, odp_overlap_step *step, odp_batch **batch, odp_error *err)
{
    bool is_proven = false;
    *step = ODP_OVERLAP_GOES_ON;
    *batch = NULL;
    switch (self->chore) {
    case READ_ON: return read_on(self, step, batch, err);
    case CHECK_SKIP:
        ODP_TRY(odp_windows_try_skip(self->windows, err));
        self->chore = self->windows->skip_works ? READ_ON : GIVE_UP;
        return ODP_OK;
    case CHECK_ONLY_REPLY: ODP_TRY(check_only_reply(self, &is_proven, err)); break;
    case CHECK_ORDER: ODP_TRY(check_order(self, &is_proven, err)); break;
    case GIVE_UP:
    case START_OVER: break;
    }
    odp_windows_drop(self->windows);
    *step = is_proven ? ODP_OVERLAP_PROVEN : self->chore == START_OVER ? ODP_OVERLAP_LOST : ODP_OVERLAP_UNPROVEN;
    return ODP_OK;
}
