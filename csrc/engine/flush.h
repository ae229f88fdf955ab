/* flush.h: what the tape asks of the flush, beyond tape.h. */
#pragma once

#include "engine/record.h"

/* Makes room on a full tape, leaving any large formula that is still being written. */
int bz_flush_older_part(bz_device *device);
