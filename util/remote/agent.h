/* The far end of --target: runs one tprof command, relays its streams, and hands out the binaries
 * that it saved. */
#pragma once
#include "base/error.h"

MUST_USE struct error *agent_serve(void);
