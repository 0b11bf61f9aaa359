/* channel.h - a bounded queue that carries batches from one thread to another. */
#pragma once

#include "core/batch.h"

typedef struct odp_channel odp_channel;

/* Holds about `most_bytes` before a sender has to wait. NULL if out of memory. */
odp_channel *odp_channel_new(size_t most_bytes);
/* Takes over the batch. Returns false if the channel is closed. */
bool odp_channel_send(odp_channel *channel, odp_batch *batch);
/* The caller frees the batch. NULL once the channel is closed and empty. */
odp_batch *odp_channel_receive(odp_channel *channel);
/* From either side: nothing more can be sent. */
void odp_channel_close(odp_channel *channel);
/* With the batches that are left in it. Accepts NULL. */
void odp_channel_free(odp_channel *channel);
