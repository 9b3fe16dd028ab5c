/* Very many of one thing, each a little busy. usage: crowd processes|threads|libraries COUNT
 * MICROSECONDS */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long budget_us;
static pthread_barrier_t all_started;

static long used_us(void)
{
	struct timespec used;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * 1000000 + used.tv_nsec / 1000;
}

__attribute__((noinline)) static void spin(void)
{
	for (long left = 100000; left > 0; left--)
		__asm__ volatile("" : "+r"(left));
}

static void keep_busy(void (*work)(void))
{
	for (const long end = used_us() + budget_us; used_us() < end;)
		work();
}

static int processes(long count)
{
	for (long running = 0; count || running; running--) {
		for (; count && running < 4; count--, running++) {
			if (fork() == 0) {
				keep_busy(spin);
				execl("/bin/true", "true", (char *)NULL);
				_exit(1);
			}
		}
		wait(NULL);
	}
	return 0;
}

static void *thread_main(void *unused)
{
	pthread_barrier_wait(&all_started);
	keep_busy(spin);
	return unused;
}

/* They all start, and then wait until standard input ends. */
static int threads(long count)
{
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, (size_t)256 * 1024);
	pthread_barrier_init(&all_started, NULL, (unsigned)count + 1);
	for (pthread_t thread; count; count--)
		if (pthread_create(&thread, &small, thread_main, NULL) != 0)
			return 1;
	while (getchar() != EOF)
		continue;
	pthread_barrier_wait(&all_started);
	pthread_exit(NULL);
}

/* Each is a copy of plugin.c, at libraries/NUMBER.so. */
static int libraries(long count)
{
	while (count--) {
		char path[64];
		snprintf(path, sizeof(path), "libraries/%ld.so", count);
		void *library = dlopen(path, RTLD_NOW);
		void (*work)(void) = library ? (void (*)(void))dlsym(library, "plugin_work") : NULL;
		if (!work)
			return 1;
		keep_busy(work);
	}
	return 0;
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	const long count = strtol(argv[2], NULL, 10);
	budget_us = strtol(argv[3], NULL, 10);
	return strcmp(argv[1], "processes") == 0 ? processes(count)
	       : strcmp(argv[1], "threads") == 0 ? threads(count)
						 : libraries(count);
}
