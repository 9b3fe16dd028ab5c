#include "output/page.h"

#define EMBED(name, file)                                                           \
	extern const char name[];                                                   \
	__asm__(".pushsection .rodata\n" #name ":\n.incbin \"util/output/web/" file \
		"\"\n.byte 0\n.popsection")

EMBED(page_style, "page.css");
EMBED(common_script, "common.js");
EMBED(profile_body, "profile.html");
EMBED(model_script, "model.js");
EMBED(flame_script, "flame.js");
EMBED(profile_script, "profile.js");
EMBED(health_body, "health.html");
EMBED(health_script, "health.js");

struct json page_start(enum page_kind kind, byte_buf *out)
{
	buf_printf(out,
		   "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta "
		   "name=\"viewport\" content=\"width=device-width\">\n"
		   "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		   "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
		   "<title>tprof</title>\n<style>\n%s</style>\n%s<script id=\"data\" "
		   "type=\"application/json\">",
		   page_style, kind == PAGE_PROFILE ? profile_body : health_body);
	return json_document(out);
}

void page_finish(enum page_kind kind, struct json *json, const note_vec *notes)
{
	json_end_document(json, notes);
	buf_printf(json->out, "</script>\n<script type=\"module\">\n%s", common_script);
	if (kind == PAGE_PROFILE)
		buf_printf(json->out, "%s%s%s", model_script, flame_script, profile_script);
	else
		buf_str(json->out, health_script);
	buf_str(json->out, "</script></html>\n");
}
