#include "events/access.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include "base/file.h"

/* Root in a user namespace holds every capability, and none that the host's kernel heeds here. */
static bool in_user_namespace(void)
{
	AUTO(heap) char *map = read_text("/proc/self/uid_map");
	return map && !strstr(map, "4294967295");
}

void access_read(struct access *access)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct sets[2] = { 0 };
	struct rlimit lock_limit = { 0 };
	if (!in_user_namespace())
		syscall(SYS_capget, &header, sets);
	getrlimit(RLIMIT_MEMLOCK, &lock_limit);
	const uint64_t held = (uint64_t)sets[1].effective << 32 | sets[0].effective;
	const int64_t paranoid = read_number(INT32_MIN, "/proc/sys/kernel/perf_event_paranoid");
	*access = (struct access){
		.has_perf_events = paranoid != INT32_MIN,
		.paranoid = paranoid == INT32_MIN ? 2 : (int)paranoid,
		.has_admin = held >> CAP_SYS_ADMIN & 1,
		.has_perfmon = (held >> CAP_SYS_ADMIN | held >> CAP_PERFMON) & 1,
		.has_lock = held >> CAP_IPC_LOCK & 1,
		.has_seccomp_filter = prctl(PR_GET_SECCOMP) == 2,
		.max_sample_rate = (uint64_t)read_number(
			100000, "/proc/sys/kernel/perf_event_max_sample_rate"),
		.lockable_bytes = UINT64_MAX,
	};
	if (!access->has_lock && access->paranoid >= 0 && lock_limit.rlim_cur != RLIM_INFINITY)
		access->lockable_bytes =
			lock_limit.rlim_cur +
			(uint64_t)read_number(516, "/proc/sys/kernel/perf_event_mlock_kb") * KIB *
				(uint64_t)get_nprocs();
}

bool means_unsupported(int code)
{
	return code == ENOENT || code == ENODEV || code == ENXIO || code == EOPNOTSUPP ||
	       code == EINVAL;
}

void raise_file_limit(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static struct error *too_paranoid(const struct access *access, const char *what, int allowed)
{
	return error_hint(
		error_new("cannot %s: kernel.perf_event_paranoid is %d", what, access->paranoid),
		"run it with sudo, or allow it with `sudo sysctl kernel.perf_event_paranoid=%d`",
		allowed);
}

static struct error *explain_refusal(const struct access *access, const struct attempt *attempt,
				     int code)
{
	const struct perf_event_attr *attr = attempt->attr;
	const bool is_tracepoint = attr->type == PERF_TYPE_TRACEPOINT;
	/* The kernel's own refusals are EACCES, but for raw tracepoint data. */
	if (code == EPERM && access->has_seccomp_filter && !is_tracepoint)
		return error_hint(error_new("a seccomp filter blocks perf_event_open, as a "
					    "container's does by default"),
				  "start the container with --cap-add PERFMON, or with a seccomp "
				  "profile that allows the call");
	if (access->paranoid > 2 && !access->has_admin)
		return too_paranoid(access, "measure anything", 2);
	if (!access->has_perfmon) {
		if (is_tracepoint && access->paranoid > -1)
			return too_paranoid(access, "read tracepoints", -1);
		if (attempt->tid == -1 && access->paranoid > 0)
			return too_paranoid(access, "measure whole CPUs", 0);
		if (!attr->exclude_kernel && access->paranoid > 1)
			return error_hint(
				too_paranoid(access, "measure kernel code", 1),
				"use the :u modifier for user code only, or run it with sudo");
		if (attempt->tid > 0 && !attempt->is_own_child)
			return error_hint(error_new("cannot attach to %d: it belongs to another "
						    "user, or has made itself untraceable",
						    attempt->tid),
					  "run it with sudo");
	}
	return error_hint(error_system(code, "the system's security policy refuses event %s",
				       attempt->event_name),
			  "look for an SELinux, AppArmor or lockdown denial in the kernel's log");
}

static struct error *explain(const struct access *access, const struct attempt *attempt, int code)
{
	const struct perf_event_attr *attr = attempt->attr;
	const char *name = attempt->event_name;
	const bool is_generic = attr->type == PERF_TYPE_HARDWARE ||
				attr->type == PERF_TYPE_HW_CACHE || attr->type == PERF_TYPE_RAW;
	switch (code) {
	case ENOSYS:
		return error_hint(
			error_new("%s", access->has_seccomp_filter && access->has_perf_events
						? "a seccomp filter blocks perf_event_open"
						: "this kernel has no perf_event_open"),
			"it needs a Linux kernel built with CONFIG_PERF_EVENTS, outside sandboxes "
			"such as gVisor");
	case EPERM:
	case EACCES:
		return explain_refusal(access, attempt, code);
	case EMFILE:
		return error_hint(error_system(code, "cannot open event %s", name),
				  "raise the limit that `ulimit -Hn` shows");
	case ESRCH:
		return error_hint(error_new("process or thread %d does not exist", attempt->tid),
				  "check the number with ps");
	case EBUSY:
		return error_hint(error_new("another program has taken the counter for %s", name),
				  "stop it, or use -e cpu-clock");
	default:
		break;
	}
	if (!means_unsupported(code))
		return error_hint(error_system(code, "cannot open event %s", name),
				  "the kernel's log may say more");
	if (attr->precise_ip && code != ENOENT)
		return error_hint(error_new("event %s is not available with that precision", name),
				  "use fewer p modifiers, or P for the most that works");
	if (is_generic && code != EINVAL)
		return error_hint(
			error_new("this machine has no hardware counter for %s%s", name,
				  code == EOPNOTSUPP ? " that can take samples" : ""),
			"virtual machines often have none; -e cpu-clock works everywhere");
	return error_hint(error_system(code, "the kernel does not accept event %s", name),
			  "some events can only be counted, or only on whole CPUs (-a), or not in "
			  "this group");
}

struct error *access_explain(const struct access *access, const struct attempt *attempt, int code)
{
	struct error *error = explain(access, attempt, code);
	error->code = code;
	return error;
}
