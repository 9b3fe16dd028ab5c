#include "profile/tree.h"

static void add_path(struct tree *tree, uint32_t index, int64_t first_level)
{
	const struct entry *entry = &tree->profile->entries.at[index];
	vec_push(&tree->paths,
		 { entry_stack(tree->profile, entry), entry_weight(tree->profile, entry),
		   entry->samples, (int32_t)first_level, 0 });
	tree->root.path_count++;
	tree->root.weight += entry_weight(tree->profile, entry);
	tree->root.samples += entry->samples;
}

static int64_t outermost_level(const struct profile *profile, uint32_t entry)
{
	return (int64_t)entry_stack(profile, &profile->entries.at[entry]).depth - 1;
}

void tree_of_selection(struct tree *tree, const struct selection *selection,
		       enum tree_direction direction)
{
	const struct profile *profile = selection->profile;
	*tree = (struct tree){ .profile = profile, .direction = direction, .root.function = NO_ID };
	for (uint32_t i = 0; i < profile->entries.len; i++)
		if (selection_has_entry(selection, &profile->entries.at[i]))
			add_path(tree, i,
				 direction == TOWARDS_CALLERS ? 0 : outermost_level(profile, i));
}

void tree_of_row(struct tree *tree, const struct rows *rows, const struct row *row,
		 enum tree_direction direction)
{
	const struct profile *profile = rows->selection->profile;
	const bool is_function = sort_order_has(&rows->options->order, SORT_SYMBOL);
	*tree = (struct tree){ .profile = profile, .direction = direction, .root.function = NO_ID };
	/* A row that names the function need not repeat it. */
	vec_each(at, &row->occurrences) {
		if (direction == TOWARDS_CALLERS)
			add_path(tree, at->entry, (int64_t)at->innermost + is_function);
		else
			add_path(tree, at->entry,
				 rows->options->has_children ? (int64_t)at->outermost - is_function
							     : outermost_level(profile, at->entry));
	}
}

void tree_cleanup(struct tree *tree)
{
	vec_free(&tree->paths);
}

DEFINE_ORDER(by_next, struct tree_path)
{
	return ORDER(a->next, b->next);
}

static int heaviest_first(const void *first, const void *second, void *context)
{
	const struct tree_node *a = first, *b = second;
	const struct tree *tree = context;
	const int order = a->weight != b->weight
				  ? ORDER(b->weight, a->weight)
				  : strcmp(function_name(tree->profile, a->function),
					   function_name(tree->profile, b->function));
	return order ? order : ORDER(a->function, b->function);
}

/* Most paths usually go on together, so they are set aside and only the rest are sorted. */
static void group_paths(struct tree_path *paths, uint32_t count, uint32_t common)
{
	uint32_t together = 0;
	for (uint32_t i = 0; i < count; i++) {
		if (paths[i].next != common)
			continue;
		const struct tree_path path = paths[i];
		paths[i] = paths[together];
		paths[together++] = path;
	}
	qsort(paths + together, count - together, sizeof(*paths), by_next);
}

void tree_split(struct tree *tree, const struct tree_node *node, tree_node_vec *children)
{
	const size_t first_child = children->len;
	uint32_t common = NO_ID, lead = 0;
	if (!node->path_count)
		return;
	struct tree_path *paths = tree->paths.at + node->first_path;
	for (struct tree_path *path = paths; path < paths + node->path_count; path++) {

		const int64_t level = path->first_level + (int64_t)node->depth * tree->direction;
		path->next = level >= 0 && level < path->stack.depth
				     ? stack_function(&path->stack, (uint32_t)level)
				     : NO_ID;
		common = lead ? common : path->next;
		lead = path->next == common ? lead + 1 : lead - 1;
	}
	group_paths(paths, node->path_count, common);
	for (uint32_t i = 0; i < node->path_count; i++) {
		if (paths[i].next == NO_ID)
			continue;
		if (!i || paths[i].next != paths[i - 1].next)
			vec_push(children, { .function = paths[i].next,
					     .depth = node->depth + 1,
					     .first_path = node->first_path + i });
		struct tree_node *child = vec_last(children);
		child->path_count++;
		child->weight += paths[i].weight;
		child->samples += paths[i].samples;
	}
	if (children->len > first_child)
		qsort_r(children->at + first_child, children->len - first_child,
			sizeof(struct tree_node), heaviest_first, tree);
}
