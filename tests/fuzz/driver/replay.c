/* Stands in for libFuzzer: runs each file that is named, once. */
#include <fcntl.h>

#include "tests/fuzz/fuzz.h"

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		AUTO(vec) byte_buf contents = { 0 };
		if (read_file_at(AT_FDCWD, argv[i], 64 * MIB, &contents) != 0)
			return 1;
		LLVMFuzzerTestOneInput((const uint8_t *)contents.at, contents.len);
	}
	return 0;
}
