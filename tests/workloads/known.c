/* Programs whose profile is known. usage: known MODE [MILLISECONDS [ARGUMENT]] */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Keeps a function whole and in the stack: not inlined, not cloned, and not left by a tail call. */
#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif
#define STAY() __asm__ volatile("" ::: "memory")
#define SPIN(rounds)                                 \
	for (long left = (rounds); left > 0; left--) \
	__asm__ volatile("" : "+r"(left))

enum { ROUND = 200000 };
static long budget_ms = 300;
static const char *argument = "";

static long used_ms(void)
{
	struct timespec used;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

static int has_time(void)
{
	return used_ms() < budget_ms;
}

FRAME static void leaf(long rounds)
{
	SPIN(rounds);
}

FRAME static void three_quarters(void)
{
	leaf(3L * ROUND);
	STAY();
}

FRAME static void one_quarter(void)
{
	leaf(ROUND);
	STAY();
}

FRAME static void split(void)
{
	while (has_time()) {
		three_quarters();
		one_quarter();
	}
}

FRAME static void *worker(void *name)
{
	prctl(PR_SET_NAME, name);
	split();
	return NULL;
}

FRAME static void threads(void)
{
	char names[2][8] = { "first", "second" };
	pthread_t workers[2];
	for (int i = 0; i < 2; i++)
		pthread_create(&workers[i], NULL, worker, names[i]);
	for (int i = 0; i < 2; i++)
		pthread_join(workers[i], NULL);
}

FRAME static void named(void)
{
	prctl(PR_SET_NAME, argument);
	split();
	STAY();
}

FRAME static void handler(int number)
{
	leaf((long)number * ROUND);
	STAY();
}

FRAME static void signals(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler }, NULL);
	while (has_time())
		raise(SIGUSR1);
}

FRAME static void vdso(void)
{
	struct timespec now;
	while (has_time())
		for (int i = 0; i < 20000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
}

FRAME static void stubs(void)
{
	while (has_time())
		for (int i = 0; i < ROUND; i++)
			if (pthread_self() == 0 || sched_getcpu() < -1)
				abort();
}

FRAME static void plugin(void)
{
	void *library = dlopen(argument, RTLD_NOW);
	void (*work)(void) = library ? (void (*)(void))dlsym(library, "plugin_work") : NULL;
	if (!work)
		abort();
	while (has_time())
		work();
}

FRAME static void spawn(void)
{
	const pid_t child =
		vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork): it is the subject
	if (child == 0) {
		execl("/proc/self/exe", "known", "split", "200", (char *)NULL);
		_exit(1);
	}
	waitpid(child, NULL, 0);
	split();
	STAY();
}

FRAME static void descend(long levels)
{
	volatile char padding[1000];
	padding[0] = 0;
	if (levels)
		descend(levels - 1);
	else
		split();
	padding[1] = padding[0];
}

FRAME static void deep(void)
{
	descend(strtol(argument, NULL, 10));
	STAY();
}

FRAME static void syscalls(void)
{
	while (has_time())
		for (int i = 0; i < 1000; i++)
			close(dup(0));
}

static void *short_life(void *unused)
{
	leaf(20L * ROUND);
	return unused;
}

static void *rest(void *unused)
{
	pause();
	return unused;
}

/* Many idle threads, and a stream of short busy ones. */
FRAME static void churn(void)
{
	pthread_t thread;
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, (size_t)256 * 1024);
	for (long i = strtol(argument, NULL, 10); i > 0; i--)
		pthread_create(&thread, &small, rest, NULL);
	for (;;)
		if (pthread_create(&thread, &small, short_life, NULL) == 0)
			pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = { { "split", split },	{ "threads", threads }, { "named", named },
		      { "signals", signals },	{ "vdso", vdso },	{ "stubs", stubs },
		      { "plugin", plugin },	{ "spawn", spawn },	{ "deep", deep },
		      { "syscalls", syscalls }, { "churn", churn } };
	budget_ms = argc > 2 ? strtol(argv[2], NULL, 10) : budget_ms;
	budget_ms += used_ms(); /* by whoever forked it */
	argument = argc > 3 ? argv[3] : argument;
	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(*modes); i++) {
		if (strcmp(argv[1], modes[i].name) == 0) {
			modes[i].run();
			return 0;
		}
	}
	fputs("known: no such mode\n", stderr);
	return 2;
}
