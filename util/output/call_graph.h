/* Call trees as text. */
#pragma once

#include "output/view.h"
#include "profile/tree.h"

/* `whole` is the weight that is 100%. Each line starts with `indent` spaces. */
void write_call_graph(struct tree *tree, const struct graph_options *options, uint64_t whole,
		      size_t indent, struct sink *out);
