#include "machine/machine.h"

#include "elf/elf_file.h"

static const char *keep(struct machine *machine, const char *text)
{
	return pool_str(&machine->strings, pool_add_str(&machine->strings, text));
}

static struct binary *intern_binary(struct machine *machine, enum binary_kind kind,
				    const struct mmap_record *mmap)
{
	AUTO(heap) char *path = path_without_deleted_mark(mmap->path);
	const struct file_identity *identity = &mmap->identity;
	const bool is_anonymous = kind == BINARY_ANONYMOUS;
	uint64_t key[8] = { pair_of(kind, is_anonymous ? (uint32_t)mmap->pid
						       : pool_add_str(&machine->strings, path)) };
	if (!is_anonymous) {
		key[1] = identity->inode;
		key[2] = pair_of(identity->major, identity->minor);
		key[3] = pair_of(identity->stamp, identity->generation);
		key[4] = kind == BINARY_VDSO   ? is_compat_address(mmap->start)
			 : kind == BINARY_FILE ? is_package_path(path) * mmap->file_offset
					       : mmap->start;
		memcpy(&key[5], identity->build_id.bytes, BUILD_ID_MAX);
	}
	const uint32_t id = pool_add(&machine->binary_keys, key, sizeof(key));
	if (id < machine->binaries.len)
		return machine->binaries.at[id];
	AUTO(heap) char *name = binary_name_of(kind, path);
	struct binary *binary = NEW(struct binary);
	*binary = (struct binary){
		id,	   kind,	keep(machine, path), keep(machine, name), *identity,
		mmap->pid, mmap->start, mmap->size,	     mmap->file_offset,	  ""
	};
	vec_push(&machine->binaries, binary);
	return binary;
}

void machine_init(struct machine *machine)
{
	*machine = (struct machine){ 0 };
	intern_binary(machine, BINARY_UNKNOWN, &(struct mmap_record){ .path = "[unknown]" });
	machine->kernel_binary =
		intern_binary(machine, BINARY_KERNEL, &(struct mmap_record){ .path = KERNEL_NAME })
			->id;
}

void machine_cleanup(struct machine *machine)
{
	vec_each(binary, &machine->binaries)
		free(*binary);
	vec_each(process, &machine->processes)
		space_release(process->space);
	space_release(machine->kernel);
	vec_free(&machine->binaries);
	vec_free(&machine->threads);
	vec_free(&machine->processes);
	idmap_cleanup(&machine->thread_by_tid);
	idmap_cleanup(&machine->process_by_pid);
	pool_cleanup(&machine->strings);
	pool_cleanup(&machine->binary_keys);
}

static void leave_process(struct machine *machine, struct thread *thread)
{
	if (!thread->has_exited)
		machine_process(machine, thread)->live_threads--;
	thread->has_exited = true;
}

/* Starts `tid` afresh, in the place of any earlier thread with that number. */
static struct thread *start_thread(struct machine *machine, int32_t pid, int32_t tid, uint32_t comm)
{
	const uint32_t process =
		idmap_intern(&machine->process_by_pid, (uint32_t)pid, 0, machine->processes.len);
	const uint32_t index =
		idmap_intern(&machine->thread_by_tid, (uint32_t)tid, 0, machine->threads.len);
	if (index < machine->threads.len)
		leave_process(machine, &machine->threads.at[index]);
	vec_cover(&machine->processes, process);
	vec_cover(&machine->threads, index);
	if (comm == NO_ID) {
		char name[16];
		snprintf(name, sizeof(name), ":%d", tid);
		comm = pool_add_str(&machine->strings, tid == 0 ? "swapper" : name);
	}
	machine->processes.at[process].live_threads++;
	machine->threads.at[index] = (struct thread){ pid, tid, comm, process, false };
	return &machine->threads.at[index];
}

struct thread *machine_thread(struct machine *machine, int32_t pid, int32_t tid)
{
	const uint32_t index = idmap_get(&machine->thread_by_tid, (uint32_t)tid, 0);
	if (index == NO_ID)
		return start_thread(machine, pid, tid, NO_ID);
	struct thread *thread = &machine->threads.at[index];
	return thread->pid == pid || pid == -1 ? thread
					       : start_thread(machine, pid, tid, thread->comm);
}

static void set_space(struct process *process, struct space *space)
{
	space_hold(space);
	space_release(process->space);
	process->space = space;
}

static void map_kernel_code(struct machine *machine, uint64_t start, uint64_t size, uint32_t binary)
{
	const uint64_t end = start + size < start ? UINT64_MAX : start + size;
	space_map(&machine->kernel, (struct mapping){ start, end, 0, binary },
		  ++machine->last_version);
}

static const struct binary *map_kernel(struct machine *machine, enum binary_kind kind,
				       const struct mmap_record *mmap)
{
	struct binary *binary = intern_binary(machine, kind, mmap);
	if (kind != BINARY_KERNEL) {
		map_kernel_code(machine, mmap->start, mmap->size, binary->id);
		return binary;
	}
	/* The path ends with the symbol whose address is the offset: "]_text", or long ago
	 * "._text]". */
	const char *symbol = strrchr(mmap->path, '_');
	if (machine->binaries.at[machine->kernel_binary]->size &&
	    !after_prefix(mmap->path, "[kernel"))
		return binary;
	if (symbol && mmap->file_offset) {
		AUTO(heap) char *name = must_strndup(symbol, strcspn(symbol, "]"));
		binary->reference_symbol = keep(machine, name);
	}
	machine->kernel_binary = binary->id;
	return binary;
}

const struct binary *machine_map(struct machine *machine, const struct mmap_record *mmap)
{
	const enum binary_kind kind = binary_kind_of(mmap);
	if (mmap->in_kernel)
		return map_kernel(machine, kind, mmap);
	const struct binary *binary = mmap->is_data ? NULL : intern_binary(machine, kind, mmap);
	struct process *process =
		machine_process(machine, machine_thread(machine, mmap->pid, mmap->tid));
	const uint64_t first_place = kind == BINARY_ANONYMOUS ? mmap->start
				     : kind == BINARY_VDSO    ? 0
							      : mmap->file_offset;
	const struct mapping mapping = { mmap->start, mmap->start + mmap->size,
					 first_place - mmap->start, binary ? binary->id : NO_ID,
					 binary && kind == BINARY_ANONYMOUS };
	space_map(&process->space, mapping, ++machine->last_version);
	/* The vDSO is the last thing that exec maps, so any code after it is the new program's
	 * doing. */
	if (process->exec_stage == EXEC_LOADING && kind == BINARY_VDSO)
		process->exec_stage = EXEC_LOADED;
	else if (process->exec_stage == EXEC_LOADED && binary)
		process->exec_stage = EXEC_DONE;
	return binary;
}

void machine_rename(struct machine *machine, const struct comm_record *comm)
{
	const uint32_t name = pool_add_str(&machine->strings, comm->name);
	if (!comm->is_exec) {
		machine_thread(machine, comm->pid, comm->tid)->comm = name;
		return;
	}
	struct process *process =
		machine_process(machine, start_thread(machine, comm->pid, comm->tid, name));
	set_space(process, NULL);
	process->exec_stage = EXEC_LOADING;
}

void machine_fork(struct machine *machine, const struct task_record *task)
{
	if (task->is_synthetic) {
		machine_thread(machine, task->pid, task->tid);
		return;
	}
	const struct thread parent = *machine_thread(machine, task->parent_pid, task->parent_tid);
	const uint32_t comm = machine_string(machine, parent.comm)[0] == ':' ? NO_ID : parent.comm;
	struct process *process =
		machine_process(machine, start_thread(machine, task->pid, task->tid, comm));
	if (task->pid != task->tid || task->pid == task->parent_pid)
		return;
	set_space(process, machine_process(machine, &parent)->space);
	process->exec_stage = EXEC_DONE;
}

void machine_exit(struct machine *machine, const struct task_record *task)
{
	struct thread *thread = machine_thread(machine, task->pid, task->tid);
	leave_process(machine, thread);
	if (machine_process(machine, thread)->live_threads)
		return;
	uint32_t *oldest = &machine->exited[machine->exit_count++ % REMEMBERED_EXITS];
	if (machine->exit_count > REMEMBERED_EXITS &&
	    !machine->processes.at[*oldest].live_threads && *oldest != thread->process)
		set_space(&machine->processes.at[*oldest], NULL);
	*oldest = thread->process;
}

static void apply_kernel_symbol(struct machine *machine, struct cursor in)
{
	struct mmap_record code = { .start = cursor_u64(&in) };
	code.size = cursor_u32(&in);
	cursor_take(&in, 2);
	const bool is_removal = cursor_u16(&in) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	code.path = cursor_string(&in);
	if (!in.overrun)
		map_kernel_code(machine, code.start, code.size,
				is_removal ? NO_ID
					   : intern_binary(machine, BINARY_KERNEL_STUB, &code)->id);
}

struct error *machine_apply(struct machine *machine, const struct record *record)
{
	struct mmap_record mmap;
	struct comm_record comm;
	struct task_record task;
	const uint8_t mode = misc_cpu_mode(record->misc);
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return NULL;
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		TRY(mmap_decode(record, &mmap));
		machine_map(machine, &mmap);
		break;
	case PERF_RECORD_COMM:
		TRY(comm_decode(record, &comm));
		machine_rename(machine, &comm);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		TRY(task_decode(record, &task));
		(record->type == PERF_RECORD_FORK ? machine_fork : machine_exit)(machine, &task);
		break;
	case PERF_RECORD_KSYMBOL:
		apply_kernel_symbol(machine, record->body);
		break;
	default:
		break;
	}
	return NULL;
}
