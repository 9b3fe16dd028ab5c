/* Every stack as a path from a root, its command's name. Frames go by name, so profiles can share
 * one. */
#pragma once
#include "profile/profile.h"

struct flame_frame {
	const char *name, *dso; /* `dso` is NULL for a command; the profiles own both */
};

struct flame_node {
	uint32_t parent; /* an earlier node, or NO_ID */
	uint32_t frame;
};

/* Starts zeroed. */
struct flame {
	VEC(struct flame_frame) frames;
	VEC(struct flame_node) nodes;
	struct pool frame_keys;
	struct idmap node_by_key;
};

/* Sets `ends` to the last node of each of the profile's entries, or NO_ID if it is not selected. */
void flame_add(struct flame *flame, const struct selection *selection, u32_vec *ends);
void flame_cleanup(struct flame *flame);
