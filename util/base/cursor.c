#include "base/cursor.h"

const uint8_t no_bytes[1];
