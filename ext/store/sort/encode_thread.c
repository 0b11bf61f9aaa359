#include "store/sort/encode_thread.h"

#include "core/os/thread.h"
#include "store/codec/encoder.h"

enum { WAIT_MS = 1000 };

typedef struct encode_thread {
    odp_stream stream;
    odp_stream *merged;
    odp_thread *thread;
    odp_encoder *encoders[2]; /* in turn: the one's block is in use while the other works */
    bool has_started;
    odp_batch handed_out;

    odp_monitor *monitor; /* for all below */
    const odp_batch *batch;
    bool is_working, must_end;
    odp_encoded block;
    odp_status outcome;
    odp_error failure;
} encode_thread;

static void work(void *context)
{
    encode_thread *self = context;
    odp_monitor_enter(self->monitor);
    for (int turn = 0;; turn = !turn) {
        while (!self->is_working && !self->must_end) odp_monitor_wait(self->monitor, WAIT_MS);
        if (self->must_end) break;
        odp_monitor_leave(self->monitor);
        self->outcome =
            odp_encode(self->encoders[turn], self->stream.schema, self->batch, true, &self->block, &self->failure);
        odp_monitor_enter(self->monitor);
        self->is_working = false;
        odp_monitor_wake_all(self->monitor);
    }
    odp_monitor_leave(self->monitor);
}

/* Merges one more batch, and swaps it for the one that the thread has encoded meanwhile, if any. */
static odp_status advance(encode_thread *self, const odp_batch **encoded, odp_error *err)
{
    const odp_batch *fresh;
    ODP_TRY(self->merged->next(self->merged, &fresh, err));
    odp_monitor_enter(self->monitor);
    while (self->is_working) odp_monitor_wait(self->monitor, WAIT_MS);
    odp_status rc = self->outcome;
    if (rc != ODP_OK) *err = self->failure;
    if (rc == ODP_OK && self->batch) {
        self->handed_out = *self->batch;
        self->handed_out.encoded = self->block.data;
        *encoded = &self->handed_out;
    }
    self->batch = rc == ODP_OK ? fresh : NULL;
    self->is_working = self->batch != NULL;
    odp_monitor_wake_all(self->monitor);
    odp_monitor_leave(self->monitor);
    return rc;
}

static odp_status encoded_next(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    encode_thread *self = (encode_thread *)stream;
    *batch = NULL;
    if (!self->has_started) ODP_TRY(advance(self, batch, err));
    self->has_started = true;
    return self->batch ? advance(self, batch, err) : ODP_OK;
}

static void encoded_close(odp_stream *stream)
{
    encode_thread *self = (encode_thread *)stream;
    if (self->thread) {
        odp_monitor_enter(self->monitor);
        self->must_end = true;
        odp_monitor_wake_all(self->monitor);
        odp_monitor_leave(self->monitor);
        odp_thread_join(self->thread);
    }
    odp_monitor_free(self->monitor);
    odp_encoder_free(self->encoders[0]);
    odp_encoder_free(self->encoders[1]);
    odp_free(self);
}

odp_status odp_encode_thread_open(odp_stream *merged, odp_stream **stream, odp_error *err)
{
    encode_thread *self = odp_alloc(sizeof *self);
    *stream = NULL;
    if (!self) return odp_fail_memory(err);
    self->stream = (odp_stream){merged->schema, encoded_next, encoded_close};
    self->merged = merged;
    self->encoders[0] = odp_encoder_new();
    self->encoders[1] = odp_encoder_new();
    self->monitor = odp_monitor_new();
    odp_status rc = self->encoders[0] && self->encoders[1] && self->monitor
                        ? odp_thread_start(work, self, &self->thread, err)
                        : odp_fail_memory(err);
    if (rc == ODP_OK)
        *stream = &self->stream;
    else
        encoded_close(&self->stream);
    return rc;
}
