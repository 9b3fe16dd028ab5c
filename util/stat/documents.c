#include "stat/documents.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"

static DEFINE_LIBRARY_LOADER(jansson, "libjansson.so.4", "libjansson4", JANSSON_FUNCTIONS)

	struct error *document_init(struct document *document)
{
	return jansson_load(&document->api);
}

struct error *document_parse(struct document *document, const char *text, size_t size)
{
	const size_t mark = bom_size(text, size);
	json_error_t problem;
	TRY(document_init(document));
	document->root =
		document->api.json_loadb(size ? text + mark : "", size - mark, 0, &problem);
	return document->root ? NULL
			      : error_hint(error_new("line %d is not valid JSON: %s", problem.line,
						     problem.text),
					   "give a file that `tprof stat` wrote");
}

struct error *document_read(struct document *document, const char *path)
{
	AUTO(vec) byte_buf text = { 0 };
	const int code = read_file_at(AT_FDCWD, path, 256 * MIB, &text);
	if (code)
		return error_system(code, "cannot read %s", path);
	struct error *error = document_parse(document, text.at, text.len);
	return error ? error_context(error, "%s", path) : NULL;
}

const char *document_text(const struct document *document, const json_t *object, const char *key)
{
	return document->api.json_string_value(document->api.json_object_get(object, key));
}

void document_cleanup(struct document *document)
{
	if (document->root)
		document->api.json_delete(document->root);
}
