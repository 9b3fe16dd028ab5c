/*
 * Call trees, grown a node at a time so that what is never shown is never built.
 * A node is a run of paths, and splitting it sorts that run by the function that comes next.
 */
#pragma once

#include "profile/rows.h"

/* A walk along one entry's stack. */
struct tree_path {
	struct stack stack;
	uint64_t weight, samples;
	int32_t first_level;
	uint32_t next; /* scratch, for splitting */
};

struct tree_node {
	uint32_t function;
	uint32_t depth; /* how many steps the paths have taken */
	uint32_t first_path, path_count;
	uint64_t weight, samples;
};
typedef VEC(struct tree_node) tree_node_vec;

enum tree_direction { TOWARDS_CALLEES = -1, TOWARDS_CALLERS = 1 };

struct tree {
	const struct profile *profile;
	enum tree_direction direction;
	VEC(struct tree_path) paths;
	struct tree_node root;
};

/* Of the whole selection, from the outermost frames or from the sampled ones. */
void tree_of_selection(struct tree *tree, const struct selection *selection,
		       enum tree_direction direction);
/* Of a row's callers or callees. Without children, its callee tree is the paths that lead down to
 * it. */
void tree_of_row(struct tree *tree, const struct rows *rows, const struct row *row,
		 enum tree_direction direction);
void tree_cleanup(struct tree *tree);
/* Appends the node's children, heaviest first. Split a node before its descendants, and only once.
 */
void tree_split(struct tree *tree, const struct tree_node *node, tree_node_vec *children);
