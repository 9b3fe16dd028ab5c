#include "output/call_graph.h"

#include "base/text.h"

struct printer {
	struct tree *tree;
	const struct graph_options *options;
	uint64_t whole;
	struct sink *out;
	size_t lines;
	byte_buf margin;
	u32_vec path;
};

/* A node whose children are being printed. The walk keeps its own stack, since trees can be very
 * deep. */
struct level {
	tree_node_vec children;
	size_t next, margin;
	uint64_t weight;
	bool is_straight; /* its one child carries nearly all of it, and needs no indent */
};

static bool is_shown(const struct printer *printer, uint64_t weight, uint64_t parent_weight)
{
	return percent_of(weight, printer->options->type == GRAPH_FRACTAL
					  ? parent_weight
					  : printer->whole) >= printer->options->threshold;
}

static bool has_room(const struct printer *printer)
{
	return !printer->options->line_limit || printer->lines < printer->options->line_limit;
}

static void print_value(const struct printer *printer, uint64_t weight, uint64_t samples,
			uint64_t parent_weight)
{
	byte_buf *buf = &printer->out->buf;
	if (printer->options->value == VALUE_PERCENT)
		buf_printf(buf, "%.2f%%",
			   percent_of(weight, printer->options->type == GRAPH_FRACTAL
						      ? parent_weight
						      : printer->whole));
	else
		buf_decimal(buf, printer->options->value == VALUE_COUNT ? samples : weight, 0, ' ');
}

/* The flat and folded types list each whole path, with the weight of the stacks that end there. */
static void print_path(struct printer *printer, uint64_t weight, uint64_t samples)
{
	byte_buf *buf = &printer->out->buf;
	if (!weight || !printer->path.len || !is_shown(printer, weight, 0) || !has_room(printer))
		return;
	buf_add(buf, printer->margin.at, printer->margin.len);
	print_value(printer, weight, samples, 0);
	vec_each(function, &printer->path) {
		if (printer->options->type == GRAPH_FOLDED) {
			buf_char(buf, function == printer->path.at ? ' ' : ';');
		} else {
			buf_char(buf, '\n');
			buf_fill(buf, ' ', printer->margin.len + 4);
		}
		(printer->options->type == GRAPH_FOLDED ? buf_folded_frame : buf_text)(
			buf, function_name(printer->tree->profile, *function));
	}
	buf_char(buf, '\n');
	printer->lines++;
}

static bool lists_paths(const struct printer *printer)
{
	return printer->options->type == GRAPH_FLAT || printer->options->type == GRAPH_FOLDED;
}

static struct level open_node(struct printer *printer, const struct tree_node *node)
{
	struct level level = { .margin = printer->margin.len, .weight = node->weight };
	uint64_t own_weight = node->weight, own_samples = node->samples;
	tree_split(printer->tree, node, &level.children);
	vec_each(child, &level.children) {
		own_weight -= child->weight;
		own_samples -= child->samples;
	}
	if (lists_paths(printer))
		print_path(printer, own_weight, own_samples);
	while (level.children.len &&
	       !is_shown(printer, vec_last(&level.children)->weight, node->weight))
		level.children.len--;
	level.is_straight = level.children.len == 1;
	return level;
}

static void print_branch(struct printer *printer, const struct level *level,
			 const struct tree_node *node)
{
	byte_buf *buf = &printer->out->buf;
	const bool is_last = level->next == level->children.len;
	buf_add(buf, printer->margin.at, printer->margin.len);
	if (!level->is_straight) {
		buf_str(buf, is_last ? "`- " : "|- ");
		buf_str(&printer->margin, is_last ? "   " : "|  ");
	}
	print_value(printer, node->weight, node->samples, level->weight);
	buf_char(buf, ' ');
	buf_text(buf, function_name(printer->tree->profile, node->function));
	buf_char(buf, '\n');
	printer->lines++;
}

void write_call_graph(struct tree *tree, const struct graph_options *options, uint64_t whole,
		      size_t indent, struct sink *out)
{
	struct printer printer = { .tree = tree, .options = options, .whole = whole, .out = out };
	AUTO(vec) VEC(struct level) levels = { 0 };
	buf_fill(&printer.margin, ' ', indent);
	vec_push(&levels, open_node(&printer, &tree->root));
	while (levels.len) {
		struct level *level = vec_last(&levels);
		if (level->next == level->children.len || !has_room(&printer)) {
			vec_free(&level->children);
			levels.len--;
			continue;
		}
		const struct tree_node node = level->children.at[level->next++];
		printer.margin.len = level->margin;
		printer.path.len = levels.len - 1;
		vec_push(&printer.path, node.function);
		if (!lists_paths(&printer))
			print_branch(&printer, level, &node);
		vec_push(&levels, open_node(&printer, &node));
		sink_step(out);
	}
	if (printer.lines && indent)
		buf_char(&out->buf, '\n');
	vec_free(&printer.margin);
	vec_free(&printer.path);
}
