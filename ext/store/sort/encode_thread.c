#include "store/sort/encode_thread.h"

#include "core/worker_pool.h"
#include "store/codec/encoder.h"

typedef struct encode_thread {
    odp_stream stream;
    odp_stream *merged;
    odp_worker_pool *pool;
    bool has_started;
    odp_batch handed_out;

    odp_task task;            /* has all below while it runs */
    odp_encoder *encoders[2]; /* in turn: the one's block is in use while the other works */
    int turn;
    const odp_batch *batch;
    odp_encoded block;
} encode_thread;

static odp_status encode(void *context, odp_error *err)
{
    encode_thread *self = context;
    self->turn = !self->turn;
    return odp_encode(self->encoders[self->turn], self->stream.schema, self->batch, true, &self->block, err);
}

/* Merges one more batch, and swaps it for the one that the thread has encoded meanwhile, if any. */
static odp_status advance(encode_thread *self, const odp_batch **encoded, odp_error *err)
{
    const odp_batch *fresh;
    ODP_TRY(self->merged->next(self->merged, &fresh, err));
    ODP_TRY(odp_worker_pool_wait(self->pool, &self->task, err));
    if (self->batch) {
        self->handed_out = *self->batch;
        self->handed_out.encoded = self->block.data;
        *encoded = &self->handed_out;
    }
    self->batch = fresh;
    if (fresh) odp_worker_pool_submit(self->pool, &self->task);
    return ODP_OK;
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
    odp_worker_pool_close(self->pool);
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
    self->task = (odp_task){.run = encode, .context = self};
    self->encoders[0] = odp_encoder_new();
    self->encoders[1] = odp_encoder_new();
    odp_status rc =
        self->encoders[0] && self->encoders[1] ? odp_worker_pool_open(1, &self->pool, err) : odp_fail_memory(err);
    if (rc == ODP_OK)
        *stream = &self->stream;
    else
        encoded_close(&self->stream);
    return rc;
}
