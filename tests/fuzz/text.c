/* Everything that is parsed from text: config, event names, option values, URLs and symbols. */
#include "base/parse.h"
#include "config/config.h"
#include "config/dialect.h"
#include "config/edit.h"
#include "events/spec.h"
#include "output/script.h"
#include "output/view.h"
#include "record/options.h"
#include "remote/address.h"
#include "symbol/breakpad.h"
#include "symbol/jit.h"
#include "symbol/kallsyms.h"
#include "tests/fuzz/fuzz.h"

static void read_as_symbols(const uint8_t *data, size_t size)
{
	AUTO(breakpad) struct breakpad *file = NULL;
	struct jit_table table = { 0 };
	error_free(breakpad_open(open_memory_file(data, size), &(struct build_id){ .size = 20 },
				 &file));
	jit_table_add_map(&table, (const char *)data, size);
	jit_table_add_saved(&table, (const char *)data, size);
	jit_table_add_dump(&table, cursor_over(data, size, false), true);
	jit_table_seal(&table);
	for (uint64_t address = 0; address < 256; address += 8) {
		AUTO(vec) source_frame_vec frames = { 0 };
		jit_table_find(&table, address, &(uint64_t){ 0 });
		if (file && breakpad_find(file, address, &(struct symbol){ 0 }))
			breakpad_trace(file, address, true, &frames);
	}
	jit_table_cleanup(&table);
}

/* A setting that was written must read back, and be the only change. */
static void edit_as_config(const uint8_t *data, size_t size, const char *value)
{
	AUTO(vec) byte_buf text = { 0 };
	AUTO(vec) byte_buf edited = { 0 };
	AUTO(config_entries) config_entry_vec before = { 0 };
	AUTO(config_entries) config_entry_vec after = { 0 };
	size_t same = 0;
	const char *found = NULL;
	buf_add(&text, data, size);
	buf_cstr(&text);
	if (error_discard(config_edit_text(&text, "alias.x", value, &edited)) ||
	    error_discard(dialect_parse(text.at, text.len, &before)) ||
	    error_discard(dialect_parse(edited.at, edited.len, &after)))
		return;
	vec_each(entry, &after) {
		while (same < before.len && streq(before.at[same].name, "alias.x"))
			same++;
		if (streq(entry->name, "alias.x"))
			found = entry->value;
		else if (same == before.len || !streq(entry->value, before.at[same++].value))
			abort();
	}
	if (value ? !found || !streq(found, value) : found != NULL)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_as_symbols(data, size);
	AUTO(heap) char *text = must_strndup((const char *)data, size);
	AUTO(config) struct config *config = config_create();
	AUTO(event_specs) event_spec_vec specs = { 0 };
	AUTO(filter) struct filter filter = { 0 };
	AUTO(kallsyms) struct kallsyms list;
	AUTO(ssh_address) struct ssh_address address;

	if (ssh_address_parse(text, &address) && strchr("-", *address.destination))
		abort();

	error_free(config_load_text(config, "fuzz", (const char *)data, size));
	edit_as_config(data, size, NULL);
	edit_as_config(data, size, text + strlen(text) * 3 / 4);
	/* Tracepoint patterns would spend the time in the kernel's lists. */
	if (!strchr(text, ':') || strchr(text, ':') > strchrnul(text, '}'))
		error_free(event_specs_parse(text, PMU_FOLDER, &specs));
	error_free(filter_add_times(&filter, text, (struct time_range){ 5, 500 }));
	error_free(parse_ranges(text, &filter.cpus));
	error_free(parse_duration(text, &(uint64_t){ 0 }));
	error_free(ring_size_parse(text, &(size_t){ 0 }));
	error_free(stack_options_parse(text, &(struct stack_options){ 0 }));
	error_free(graph_options_parse(text, &(struct graph_options){ 0 }));
	error_free(script_fields_parse(text, &(struct script_options){ 0 }));
	error_free(sort_order_parse(text, &(struct sort_order){ 0 }));
	kallsyms_init(&list, (const char *)data, size);
	kallsyms_find_in_core(&list, list.text_start + size, &(struct symbol){ 0 });
	vec_each(symbol, &kallsyms_modules(&list)->symbols)
		if (!symtab_find(&list.modules, symbol->start) && symbol->size)
			abort();
	return 0;
}
