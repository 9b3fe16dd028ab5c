/* The processes, threads and address spaces of the recorded machine, as its records change them. */
#pragma once

#include "base/intern.h"
#include "machine/binary.h"
#include "machine/space.h"

struct thread {
	int32_t pid, tid;
	uint32_t comm; /* in the machine's strings */
	uint32_t process;
	bool has_exited;
};

/* In the middle of an exec, a thread's user registers still belong to the program that is gone. */
enum exec_stage { EXEC_DONE, EXEC_LOADING, EXEC_LOADED };

struct process {
	struct space *space;
	uint32_t live_threads;
	enum exec_stage exec_stage;
};

enum { REMEMBERED_EXITS = 1024 };

struct machine {
	struct pool strings, binary_keys;
	VEC(struct binary *) binaries;
	VEC(struct thread) threads;
	VEC(struct process) processes;
	struct idmap thread_by_tid, process_by_pid;
	struct space *kernel;
	uint32_t kernel_binary; /* for kernel addresses that no mapping covers */
	uint64_t last_version;
	/* Samples can trail an exit, so a process's mappings are dropped only many exits later. */
	uint32_t exited[REMEMBERED_EXITS];
	size_t exit_count;
};

void machine_init(struct machine *machine);
void machine_cleanup(struct machine *machine);

/* Applies a record of any type that changes the machine, and ignores the rest. */
MUST_USE struct error *machine_apply(struct machine *machine, const struct record *record);
/* Returns the binary that is now mapped there, or NULL for data. */
const struct binary *machine_map(struct machine *machine, const struct mmap_record *mmap);
void machine_rename(struct machine *machine, const struct comm_record *comm);
void machine_fork(struct machine *machine, const struct task_record *task);
void machine_exit(struct machine *machine, const struct task_record *task);

/* Makes up a thread that was never announced. Valid until the machine next changes. */
struct thread *machine_thread(struct machine *machine, int32_t pid, int32_t tid);

static inline struct process *machine_process(const struct machine *machine,
					      const struct thread *thread)
{
	return &machine->processes.at[thread->process];
}

static inline const char *machine_string(const struct machine *machine, uint32_t id)
{
	return pool_str(&machine->strings, id);
}
