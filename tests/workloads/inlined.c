/* Spends its time three inlined calls deep. The tests know the line of each call. */
static inline __attribute__((always_inline)) void innermost(void)
{
	__asm__ volatile(".rept 400\nnop\n.endr");
}

static inline __attribute__((always_inline)) void middle(void)
{
	innermost();
	__asm__ volatile("nop");
}

__attribute__((noinline)) static void outer(void)
{
	for (int round = 0; round < 8000000; round++)
		middle();
}

int main(void)
{
	outer();
	__asm__ volatile("");
	return 0;
}
