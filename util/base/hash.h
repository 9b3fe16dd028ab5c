/* xxHash, compiled inline: most keys are a few words long. */
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>
