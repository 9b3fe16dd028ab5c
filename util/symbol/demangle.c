#include "symbol/demangle.h"

#include <libiberty/demangle.h>

void demangle(const char *symbol, byte_buf *out)
{
	const size_t length = strcspn(symbol, "@");
	const bool is_mangled =
		symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R' || symbol[1] == 'D');
	AUTO(heap) char *bare = is_mangled ? must_strndup(symbol, length) : NULL;
	AUTO(heap)
	char *readable =
		bare ? cplus_demangle(bare, symbol[1] == 'D' ? DMGL_DLANG : DMGL_AUTO) : NULL;
	const bool has_version = symbol[length] && length && !streq(symbol + length, "@plt");
	if (readable)
		buf_str(out, readable);
	else
		buf_add(out, symbol, length);
	if (!has_version)
		buf_str(out, symbol + length);
}
