#include "store/sort/merge.h"

#include "core/collector.h"
#include "core/key.h"

typedef struct input {
    odp_stream *stream;
    odp_row row;
    odp_buf key;
} input;

typedef struct merge {
    odp_stream stream;
    odp_collector out;
    odp_batch *previous;
    input *inputs;
    int count;
    input **heap; /* the inputs that have rows left, lowest key first */
    int heap_size;
    bool started;
} merge;

static bool comes_first(const input *a, const input *b)
{
    int order = odp_bytes_compare(a->key.data, a->key.size, b->key.data, b->key.size);
    return order ? order < 0 : a < b;
}

static void sift_down(merge *self, int at)
{
    input *moving = self->heap[at];
    for (int child; (child = 2 * at + 1) < self->heap_size; at = child) {
        if (child + 1 < self->heap_size && comes_first(self->heap[child + 1], self->heap[child])) child++;
        if (!comes_first(self->heap[child], moving)) break;
        self->heap[at] = self->heap[child];
    }
    self->heap[at] = moving;
}

static odp_status advance(merge *self, input *from, odp_error *err)
{
    ODP_TRY(odp_collector_step(&self->out, from->stream, &from->row, err));
    from->key.size = 0;
    if (from->row.batch) odp_key_encode(self->stream.schema, from->row, &from->key);
    return odp_buf_check(&from->key, err);
}

static odp_status start(merge *self, odp_error *err)
{
    self->started = true;
    for (int i = 0; i < self->count; i++) {
        ODP_TRY(advance(self, &self->inputs[i], err));
        if (self->inputs[i].row.batch) self->heap[self->heap_size++] = &self->inputs[i];
    }
    for (int at = self->heap_size / 2 - 1; at >= 0; at--) sift_down(self, at);
    return ODP_OK;
}

static odp_status merge_next(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    merge *self = (merge *)stream;
    odp_batch *older = self->previous;
    self->previous = self->out.batch;
    self->out.batch = older;
    odp_batch_clear(older);
    if (!self->started) ODP_TRY(start(self, err));
    while (self->heap_size && !odp_collector_is_full(&self->out)) {
        input *lowest = self->heap[0];
        odp_collector_add(&self->out, lowest->row);
        ODP_TRY(advance(self, lowest, err));
        if (!lowest->row.batch) self->heap[0] = self->heap[--self->heap_size];
        sift_down(self, 0);
    }
    return odp_collector_finish(&self->out, batch, err);
}

static void merge_close(odp_stream *stream)
{
    merge *self = (merge *)stream;
    for (int i = 0; i < self->count; i++) {
        odp_stream_close(self->inputs[i].stream);
        odp_buf_free(&self->inputs[i].key);
    }
    odp_batch_free(self->out.batch);
    odp_batch_free(self->previous);
    odp_free(self);
}

odp_status odp_merge_open(const odp_schema *schema, odp_stream **streams, int count, odp_stream **merged,
                          odp_error *err)
{
    *merged = count == 1 ? streams[0] : NULL;
    if (count == 1) return ODP_OK;
    merge *self = odp_alloc(sizeof *self + (size_t)count * (sizeof(input) + sizeof(input *)));
    if (!self) {
        for (int i = 0; i < count; i++) odp_stream_close(streams[i]);
        return odp_fail_memory(err);
    }
    self->stream = (odp_stream){schema, merge_next, merge_close};
    self->inputs = (input *)(self + 1);
    self->heap = (input **)(self->inputs + count);
    self->count = count;
    for (int i = 0; i < count; i++) self->inputs[i].stream = streams[i];
    self->out.batch = odp_batch_new(schema->count);
    self->previous = odp_batch_new(schema->count);
    if (!self->out.batch || !self->previous) {
        merge_close(&self->stream);
        return odp_fail_memory(err);
    }
    *merged = &self->stream;
    return ODP_OK;
}
