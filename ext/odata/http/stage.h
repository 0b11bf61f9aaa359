/* stage.h - how far a request got. */
#pragma once

typedef enum odp_stage {
    ODP_STAGE_LOOKUP,
    ODP_STAGE_PROXY,
    ODP_STAGE_CONNECTION,
    ODP_STAGE_TLS,
    ODP_STAGE_KEY, /* opening our own certificate, which is part of TLS */
    ODP_STAGE_LOGON,
} odp_stage;
