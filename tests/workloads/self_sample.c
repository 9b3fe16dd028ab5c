/*
 * Linked into an arm64 program, this samples it from a timer and writes what `perf record
 * --call-graph dwarf -o -` would to standard output. Emulators have no perf events of their own.
 */
#include <limits.h>
#include <link.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/time.h>
#include <unistd.h>

#ifdef __aarch64__
enum {
	STACK_BYTES = 8192,
	REGISTERS = 33,
	RECORD_ATTR = 64,
	RECORD_FEATURE = 80,
	FEATURE_ARCH = 6
};
static const char *stack_top;

static void put(const void *bytes, size_t size)
{
	if (write(STDOUT_FILENO, bytes, size) != (ssize_t)size)
		_exit(1);
}

#define HEADER(type, record) \
	((struct perf_event_header){ type, PERF_RECORD_MISC_USER, sizeof(record) })

static void on_timer(int number, siginfo_t *info, void *context)
{
	static struct {
		struct perf_event_header header;
		uint64_t ip, thread, abi, registers[REGISTERS], size;
		char stack[STACK_BYTES];
		uint64_t copied;
	} sample;
	const mcontext_t *state = &((const ucontext_t *)context)->uc_mcontext;
	const uint64_t depth = (uint64_t)stack_top - state->sp;
	(void)number, (void)info;
	sample.header = HEADER(PERF_RECORD_SAMPLE, sample);
	sample.ip = sample.registers[32] = state->pc;
	sample.thread = UINT64_C(1) << 32 | 1;
	sample.abi = PERF_SAMPLE_REGS_ABI_64;
	memcpy(sample.registers, state->regs, sizeof(state->regs));
	sample.registers[31] = state->sp;
	sample.size = STACK_BYTES;
	sample.copied = depth < STACK_BYTES ? depth : STACK_BYTES;
	memcpy(sample.stack, (const char *)state->sp, sample.copied);
	put(&sample, sizeof(sample));
}

static int describe_object(struct dl_phdr_info *object, size_t size, void *unused)
{
	(void)size, (void)unused;
	for (const ElfW(Phdr) *segment = object->dlpi_phdr;
	     segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
		struct {
			struct perf_event_header header;
			uint32_t pid, tid;
			uint64_t start, size, offset;
			char path[PATH_MAX];
		} mapping = { HEADER(PERF_RECORD_MMAP, mapping),
			      1,
			      1,
			      object->dlpi_addr + segment->p_vaddr,
			      segment->p_memsz,
			      segment->p_offset,
			      "" };
		strncpy(mapping.path,
			*object->dlpi_name ? object->dlpi_name : (const char *)getauxval(AT_EXECFN),
			PATH_MAX - 1);
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			put(&mapping, sizeof(mapping));
	}
	return 0;
}

__attribute__((constructor)) static void start_sampling(int argc, char **argv)
{
	const struct {
		struct perf_event_header header;
		struct perf_event_attr attr;
	} event = { HEADER(RECORD_ATTR, event),
		    { .type = PERF_TYPE_SOFTWARE,
		      .size = sizeof(event.attr),
		      .sample_period = 4000000,
		      .exclude_guest = 1,
		      .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_REGS_USER |
				     PERF_SAMPLE_STACK_USER,
		      .sample_regs_user = (UINT64_C(1) << REGISTERS) - 1,
		      .sample_stack_user = STACK_BYTES } };
	const struct {
		struct perf_event_header header;
		uint64_t feature;
		uint32_t size;
		char name[12];
	} arch = { HEADER(RECORD_FEATURE, arch), FEATURE_ARCH, 12, "aarch64" };
	stack_top = (const char *)(argv + argc);
	put("PERFILE2\x10\0\0\0\0\0\0\0", 16);
	put(&event, sizeof(event));
	put(&arch, sizeof(arch));
	dl_iterate_phdr(describe_object, NULL);
	sigaction(SIGALRM,
		  &(struct sigaction){ .sa_sigaction = on_timer,
				       .sa_flags = SA_SIGINFO | SA_RESTART },
		  NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 1000 }, { 0, 1000 } }, NULL);
}
#endif
