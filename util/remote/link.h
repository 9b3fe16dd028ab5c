/* A connection to tprof's agent on another machine, which is put there if need be. */
#pragma once
#include "base/error.h"

struct link {
	int pid, to, from;
	int agent_pid;
	bool is_first_visit; /* the agent had to be installed */
};

#define NO_LINK ((struct link){ .to = -1, .from = -1 })

/* `url` is ssh://[USER@]HOST[:PORT] or adb://[SERIAL]. `app` may name an Android package to act as.
 */
MUST_USE struct error *link_open(struct link *link, const char *url, const char *app);
void link_cleanup(struct link *link);
