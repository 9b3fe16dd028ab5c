/*
 * Fixed amounts of work, whose time shows what the machine gave them.
 * load cpu MILLIONS [THREADS] | pingpong ROUNDS | direct FILE BLOCKS | sweep FILE PASSES
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static long amount;

static void *compute(void *unused)
{
	unsigned long value = 1;
	for (long left = amount * 1000000; left > 0; left--) {
		value = value * 6364136223846793005 + 1;
		__asm__ volatile("" : "+r"(value));
	}
	return unused;
}

static int cpu(long threads)
{
	pthread_t workers[64];
	for (long i = 1; i < threads && i < 64; i++)
		pthread_create(&workers[i], NULL, compute, NULL);
	compute(NULL);
	for (long i = 1; i < threads && i < 64; i++)
		pthread_join(workers[i], NULL);
	return 0;
}

static int pingpong(void)
{
	int there[2], back[2];
	char ball = 0;
	if (pipe(there) != 0 || pipe(back) != 0)
		return 1;
	const int is_child = fork() == 0;
	for (long round = 0; round < amount; round++)
		if (is_child ? read(there[0], &ball, 1) != 1 || write(back[1], &ball, 1) != 1
			     : write(there[1], &ball, 1) != 1 || read(back[0], &ball, 1) != 1)
			return 1;
	return 0;
}

/* Each write goes to the disk before the next is made. */
static int direct(const char *path)
{
	static char block[64 * 1024] __attribute__((aligned(4096)));
	const int fd = open(path, O_WRONLY | O_CREAT | O_DIRECT | O_DSYNC | O_CLOEXEC, 0600);
	for (long i = 0; i < amount; i++)
		if (pwrite(fd, block, sizeof(block), i % 256 * (long)sizeof(block)) !=
		    sizeof(block))
			return 1;
	return 0;
}

/* Goes over a file again and again, which is quick for as long as it fits in memory. */
static int sweep(const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	unsigned long sum = 1;
	if (fstat(fd, &status) != 0 || posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) != 0)
		return 1;
	const volatile char *bytes =
		mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED, fd, 0);
	for (long pass = 0; pass < amount && bytes != MAP_FAILED; pass++)
		for (off_t at = 0; at < status.st_size; at += 512)
			sum += (unsigned long)bytes[at];
	return bytes == MAP_FAILED || sum == 0;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	const int has_file = strcmp(argv[1], "direct") == 0 || strcmp(argv[1], "sweep") == 0;
	amount = strtol(argv[has_file ? argc - 1 : 2], NULL, 10);
	if (has_file)
		return (argv[1][0] == 'd' ? direct : sweep)(argv[2]);
	return strcmp(argv[1], "pingpong") == 0 ? pingpong()
						: cpu(argc > 3 ? strtol(argv[3], NULL, 10) : 1);
}
