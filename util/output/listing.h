/* Annotated code, for people and as JSON. Both add notes on sources that are missing or too new. */
#pragma once
#include "base/buf.h"
#include "profile/annotation.h"

void write_listing(struct annotation *annotation, byte_buf *out);
void write_listing_json(struct annotation *annotation, byte_buf *out);
