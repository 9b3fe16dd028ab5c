// Mangled names: a C++ template, and Rust in both of its schemes.
#define SPIN()                                        \
	for (long left = 100000000; left > 0; left--) \
	__asm__ volatile("" : "+r"(left))

namespace shapes
{
template <typename A, typename B> struct Pair {
	__attribute__((noinline)) static void spin()
	{
		SPIN();
	}
};
} // namespace shapes

void legacy() __asm__("_ZN4demo4work3old17h0123456789abcdefE");
void current() __asm__("_RNvNtCs1234_4demo4work3new");

__attribute__((noinline)) void legacy()
{
	SPIN();
}

__attribute__((noinline)) void current()
{
	SPIN();
}

int main()
{
	shapes::Pair<int, char>::spin();
	legacy();
	current();
}
