#include "core/channel.h"

#include "core/os/thread.h"

enum { MOST_BATCHES = 64, WAIT_MS = 60000 };

struct odp_channel {
    size_t most_bytes;
    odp_monitor *monitor; /* for all below */
    odp_batch *queue[MOST_BATCHES];
    size_t first, count, bytes;
    bool is_closed;
};

odp_channel *odp_channel_new(size_t most_bytes)
{
    odp_channel *channel = odp_alloc(sizeof *channel);
    if (!channel || !(channel->monitor = odp_monitor_new())) {
        odp_free(channel);
        return NULL;
    }
    channel->most_bytes = most_bytes;
    return channel;
}

bool odp_channel_send(odp_channel *channel, odp_batch *batch)
{
    odp_monitor_enter(channel->monitor);
    while (!channel->is_closed && (channel->count == MOST_BATCHES || channel->bytes > channel->most_bytes))
        odp_monitor_wait(channel->monitor, WAIT_MS);
    bool is_open = !channel->is_closed;
    if (is_open) {
        channel->queue[(channel->first + channel->count++) % MOST_BATCHES] = batch;
        channel->bytes += batch->arena.bytes;
        odp_monitor_wake_all(channel->monitor);
    }
    odp_monitor_leave(channel->monitor);
    if (!is_open) odp_batch_free(batch);
    return is_open;
}

odp_batch *odp_channel_receive(odp_channel *channel)
{
    odp_batch *batch = NULL;
    odp_monitor_enter(channel->monitor);
    while (!channel->count && !channel->is_closed) odp_monitor_wait(channel->monitor, WAIT_MS);
    if (channel->count) {
        batch = channel->queue[channel->first];
        channel->first = (channel->first + 1) % MOST_BATCHES;
        channel->count--;
        channel->bytes -= batch->arena.bytes;
        odp_monitor_wake_all(channel->monitor);
    }
    odp_monitor_leave(channel->monitor);
    return batch;
}

void odp_channel_close(odp_channel *channel)
{
    odp_monitor_enter(channel->monitor);
    channel->is_closed = true;
    odp_monitor_wake_all(channel->monitor);
    odp_monitor_leave(channel->monitor);
}

void odp_channel_free(odp_channel *channel)
{
    if (!channel) return;
    while (channel->count) odp_batch_free(odp_channel_receive(channel));
    odp_monitor_free(channel->monitor);
    odp_free(channel);
}
