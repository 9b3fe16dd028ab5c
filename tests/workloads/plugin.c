/* A library for dlopen(). Build it with -DINNER=name to give a rebuild other names. */
#ifndef INNER
#define INNER plugin_inner
#endif

void plugin_work(void);

__attribute__((noinline)) static void INNER(void)
{
	for (long left = 200000; left > 0; left--)
		__asm__ volatile("" : "+r"(left));
}

void plugin_work(void)
{
	INNER();
	__asm__ volatile("" ::: "memory");
}
