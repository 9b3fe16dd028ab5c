#include "output/listing.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "output/json.h"

struct source_file {
	byte_buf text;
	u32_vec line_starts;
};

struct line_cost {
	const char *file;
	uint32_t line;
	uint64_t period;
};

struct sources {
	struct pool paths;
	VEC(struct source_file) files;
	struct idmap cost_by_line;
	VEC(struct line_cost) costs; /* heaviest first */
};

static void sources_cleanup(struct sources *sources)
{
	vec_each(file, &sources->files) {
		vec_free(&file->text);
		vec_free(&file->line_starts);
	}
	vec_free(&sources->files);
	vec_free(&sources->costs);
	pool_cleanup(&sources->paths);
	idmap_cleanup(&sources->cost_by_line);
}

static struct source_file read_source(const char *path, uint64_t built_ns, note_vec *notes)
{
	struct source_file file = { 0 };
	struct stat status;
	AUTO(fd) int fd = open_regular(path);
	if (fd < 0 || fstat(fd, &status) != 0 || read_all(fd, 64 * MIB, &file.text) != 0) {
		note_add(notes, "no-source", "the source file %s is missing, or cannot be read",
			 path);
		return file;
	}
	if (built_ns && timespec_ns(status.st_mtim) > built_ns)
		note_add(notes, "newer-source",
			 "%s is newer than the binary, so the text of its lines may not match",
			 path);
	buf_char(&file.text, '\n');
	vec_push(&file.line_starts, 0);
	for (uint32_t at = 0; at < file.text.len; at++) {
		char *c = &file.text.at[at];
		if (*c == '\n')
			vec_push(&file.line_starts, at + 1);
		*c = (char)(*c == '\n' || *c == '\r' ? '\0' : *c == '\t' ? ' ' : *c);
	}
	file.line_starts.len--;
	return file;
}

DEFINE_ORDER(costliest_first, struct line_cost)
{
	return a->period != b->period ? ORDER(b->period, a->period) : ORDER(a->line, b->line);
}

static void sources_read(struct sources *sources, const struct annotated_function *function,
			 note_vec *notes)
{
	vec_each(instruction, &function->instructions) {
		if (!instruction->file)
			continue;
		const uint32_t file = pool_add_str(&sources->paths, instruction->file);
		if (file == sources->files.len)
			vec_push(&sources->files,
				 read_source(instruction->file, function->built_ns, notes));
		const uint32_t cost =
			idmap_intern(&sources->cost_by_line, pair_of(file, instruction->line), 0,
				     sources->costs.len);
		if (cost == sources->costs.len)
			vec_push(&sources->costs, { instruction->file, instruction->line, 0 });
		sources->costs.at[cost].period += instruction->period;
	}
	vec_sort(&sources->costs, costliest_first);
	if (!sources->files.len && function->instructions.at[0].text) {
		note_add(notes, "no-lines", "%s has no source lines", function->binary->name);
		note_hint(notes, "build it with -g, or install its debug symbols");
	}
}

static const char *line_text(struct sources *sources, const char *path, uint32_t line)
{
	const struct source_file *file = &sources->files.at[pool_add_str(&sources->paths, path)];
	const char *text = line - 1 < file->line_starts.len
				   ? file->text.at + file->line_starts.at[line - 1]
				   : "";
	return text + strspn(text, " ");
}

static double share(uint64_t part, uint64_t whole)
{
	return whole ? 100 * (double)part / (double)whole : 0;
}

static void add_line(struct sources *sources, const char *path, uint32_t line, byte_buf *out)
{
	const char *text = line_text(sources, path, line);
	buf_text(out, path_base(path));
	buf_printf(out, ":%u%s", line, *text ? "  " : "");
	buf_text(out, text);
	buf_char(out, '\n');
}

static void write_function(struct annotation *annotation, const struct annotated_function *function,
			   byte_buf *out)
{
	AUTO(sources) struct sources sources = { 0 };
	AUTO(heap)
	char *heading = must_asprintf("%s in %s: %s samples, %.2f%% of %s", function->name,
				      function->binary->name, human_count(function->samples).text,
				      share(function->period, annotation->all_period),
				      annotation->event_name);
	const struct instruction *previous = NULL;
	sources_read(&sources, function, &annotation->notes);
	buf_text(out, heading);
	buf_str(out, sources.costs.len ? "\n\nBy source line:\n" : "\n");
	for (size_t i = 0; i < sources.costs.len && sources.costs.at[i].period; i++) {
		buf_printf(out, "%7.2f%%  ", share(sources.costs.at[i].period, function->period));
		add_line(&sources, sources.costs.at[i].file, sources.costs.at[i].line, out);
	}
	buf_str(out, "\nBy instruction:\n");
	vec_each(instruction, &function->instructions) {
		if (instruction->file && (!previous || previous->line != instruction->line ||
					  previous->file != instruction->file)) {
			buf_fill(out, ' ', 10);
			add_line(&sources, instruction->file, instruction->line, out);
		}
		if (instruction->samples)
			buf_printf(out, "%7.2f%%", share(instruction->period, function->period));
		buf_printf(out, "%*s%8" PRIx64 ":  ", instruction->samples ? 2 : 10, "",
			   instruction->address);
		buf_text(out, instruction->text ? instruction->text : "?");
		buf_char(out, '\n');
		previous = instruction;
	}
}

void write_listing(struct annotation *annotation, byte_buf *out)
{
	vec_each(function, &annotation->functions) {
		buf_str(out, function == annotation->functions.at ? "" : "\n");
		write_function(annotation, function, out);
	}
}

void write_listing_json(struct annotation *annotation, byte_buf *out)
{
	struct json json = json_document(out);
	json_string(&json, "event", annotation->event_name);
	json_open(&json, "functions", '[');
	vec_each(function, &annotation->functions) {
		AUTO(sources) struct sources sources = { 0 };
		sources_read(&sources, function, &annotation->notes);
		json_open_row(&json);
		json_string(&json, "symbol", function->name);
		json_string(&json, "dso", function->binary->name);
		json_open(&json, "instructions", '[');
		vec_each(instruction, &function->instructions) {
			json_open_row(&json);
			json_address(&json, "address", instruction->address);
			json_string(&json, "text", instruction->text);
			json_string(&json, "file", instruction->file);
			json_unsigned(&json, "line", instruction->line);
			json_unsigned(&json, "samples", instruction->samples);
			json_unsigned(&json, "period", instruction->period);
			json_close(&json, '}');
		}
		json_close(&json, ']');
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_end_document(&json, &annotation->notes);
}
