#include "profile/labels.h"

#include "symbol/demangle.h"

/* Where nothing is known of a binary's layout, a row for each address would only be noise. */
static bool is_shapeless(const struct binary *binary)
{
	return binary->kind == BINARY_UNKNOWN || binary->kind == BINARY_ANONYMOUS;
}

void label_function(const struct binary *binary, const struct resolution *found, byte_buf *out)
{
	if (found->symbol && found->is_verbatim) {
		buf_str(out, found->symbol);
	} else if (found->symbol) {
		demangle(found->symbol, out);
	} else {
		buf_str(out, binary->name);
		if (is_shapeless(binary))
			return;
		buf_str(out, "+0x");
		buf_hex(out, found->start, 0);
	}
}

uint64_t label_key(const struct binary *binary, const struct resolution *found)
{
	if (found->symbol)
		return (uintptr_t)found->symbol;
	return is_shapeless(binary) ? 0 : ~found->start;
}

uint32_t labels_intern(struct labels *labels, struct pool *strings, const struct binary *binary,
		       const struct resolution *found)
{
	uint32_t *id = idmap_entry(&labels->by_symbol, label_key(binary, found), binary->id);
	if (*id == NO_ID) {
		labels->text.len = 0;
		label_function(binary, found, &labels->text);
		*id = pool_add_str(strings, buf_cstr(&labels->text));
	}
	return *id;
}

void labels_cleanup(struct labels *labels)
{
	idmap_cleanup(&labels->by_symbol);
	vec_free(&labels->text);
}
