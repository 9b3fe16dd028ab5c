#include "unwind/arch.h"

#include <linux/perf_event.h>

const struct arch *arch_of(const char *machine_name, uint64_t registers_abi)
{
	const bool is_32_bit = registers_abi == PERF_SAMPLE_REGS_ABI_32;
	if (!machine_name || streq(machine_name, "x86_64") ||
	    (machine_name[0] == 'i' && ends_with(machine_name, "86")))
		return is_32_bit ? &arch_i386 : &arch_x86_64;
	if (streq(machine_name, "aarch64") || streq(machine_name, "arm64"))
		return is_32_bit ? NULL : &arch_arm64;
	return NULL;
}

uint64_t arch_sample_mask(const struct arch *arch)
{
	uint64_t mask = 0;
	for (size_t i = 0; i < arch->register_count; i++)
		mask |= UINT64_C(1) << arch->sampled_as[i];
	return mask;
}
