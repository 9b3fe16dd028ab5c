#include "cmd/target.h"

#define OPTIONS_STRUCT struct target
const struct option target_options[] = {
	OPT_GROUP("Who to measure, if not the command (which is then only a timer)"),
	OPT_RANGES('p', "pid", pids, "PIDS",
		   "running processes, with their threads and new children"),
	OPT_LIST(0, "name", names, "NAMES",
		 "running processes by name, or an Android app by package"),
	OPT_RANGES('t', "tid", tids, "TIDS", "running threads"),
	OPT_FLAG('a', "all-cpus", all_cpus, "everything on the machine"),
	OPT_RANGES('C', "cpu", cpus, "CPUS", "everything on these CPUs, as in 0,2-3"),
	OPT_FLAG('i', "no-inherit", no_inherit, "leave out new threads and children"),
	OPT_STRING(0, "target", remote, "URL",
		   "on another machine: ssh://[USER@]HOST[:PORT] or adb://[SERIAL]"),
	OPT_END,
};
