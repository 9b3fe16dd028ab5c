#include "profile/difference.h"

#include <math.h>

/* Compilers number their copies of a function afresh in each build, and addresses move. */
static void use_lasting_names(struct profile *profile)
{
	static const char *const marks[] = { " [clone ", ".isra.",     ".constprop.", ".part.",
					     ".llvm.",	 ".lto_priv.", ".__uniq." };
	vec_each(function, &profile->functions) {
		const char *name = profile_string(profile, function->name),
			   *dso = profile_string(profile, function->dso);
		const char *after_dso = *dso ? after_prefix(name, dso) : NULL;
		size_t length = strlen(name);
		array_each(mark, marks) {
			const char *found = strstr(name, *mark);
			length = found ? MIN(length, (size_t)(found - name)) : length;
		}
		if (after_dso && after_prefix(after_dso, "+0x")) {
			AUTO(heap) char *unnamed = must_asprintf("[unnamed in %s]", dso);
			function->name = pool_add_str(&profile->strings, unnamed);
		} else if (name[length]) {
			AUTO(heap) char *shorter = must_strndup(name, length);
			function->name = pool_add_str(&profile->strings, shorter);
		}
	}
}

static void rename_binary(struct profile *profile, uint32_t from, const char *name)
{
	enum { COMM_LENGTH = 15 };
	AUTO(heap) char *old_comm = must_strndup(profile_string(profile, from), COMM_LENGTH);
	AUTO(heap) char *new_comm = must_strndup(name, COMM_LENGTH);
	const uint32_t to = pool_add_str(&profile->strings, name);
	vec_each(function, &profile->functions)
		function->dso = function->dso == from ? to : function->dso;
	vec_each(entry, &profile->entries) {
		struct context context = *entry_context(profile, entry);
		if (!streq(profile_string(profile, context.comm), old_comm))
			continue;
		context.comm = pool_add_str(&profile->strings, new_comm);
		entry->context = pool_add(&profile->contexts, &context, sizeof(context));
	}
}

static void list_binaries(const struct profile *profile, str_vec *names)
{
	AUTO(idmap) struct idmap seen = { 0 };
	vec_each(function, &profile->functions)
		if (idmap_add(&seen, function->dso, 0))
			vec_push(names, must_strdup(profile_string(profile, function->dso)));
}

void profiles_align(struct profile *old, struct profile *new)
{
	AUTO(str_vec) str_vec old_binaries = { 0 };
	AUTO(str_vec) str_vec new_binaries = { 0 };
	AUTO(pool) struct pool names = { 0 };
	AUTO(vec) u32_vec homes = { 0 };
	use_lasting_names(old);
	use_lasting_names(new);
	list_binaries(old, &old_binaries);
	list_binaries(new, &new_binaries);
	/* A binary that only one side has is the other side's too, if they share a function. */
	vec_each(function, &new->functions)
		if (!str_vec_has(&old_binaries, profile_string(new, function->dso)) &&
		    pool_add_str(&names, profile_string(new, function->name)) == homes.len)
			vec_push(&homes, function->dso);
	for (size_t i = 0; homes.len && i < old->functions.len; i++) {
		const struct function function = old->functions.at[i];
		if (str_vec_has(&new_binaries, profile_string(old, function.dso)))
			continue;
		const uint32_t shared = pool_add_str(&names, profile_string(old, function.name));
		if (shared < homes.len)
			rename_binary(old, function.dso, profile_string(new, homes.at[shared]));
	}
}

static void add_side(struct difference *difference, struct pool *keys, const struct selection *side,
		     bool is_new)
{
	const struct profile *profile = side->profile;
	AUTO(vec) byte_buf key = { 0 };
	vec_each(entry, &profile->entries) {
		if (!selection_has_entry(side, entry))
			continue;
		const struct stack stack = entry_stack(profile, entry);
		const uint32_t function = stack_function(&stack, stack.own - 1);
		const char *symbol = function_name(profile, function),
			   *dso = function_dso(profile, function);
		key.len = 0;
		buf_add(&key, dso, strlen(dso) + 1);
		buf_str(&key, symbol);
		const uint32_t id = pool_add(keys, key.at, key.len);
		if (id == difference->functions.len)
			vec_push(&difference->functions, { .symbol = symbol, .dso = dso });
		struct change *const changes[] = { &difference->functions.at[id],
						   &difference->total };
		array_each(change, changes) {
			struct cost *cost = is_new ? &(*change)->new : &(*change)->old;
			cost->samples += entry->samples;
			cost->period += entry->period;
		}
	}
}

static int order_by_size(const struct change *a, const struct change *b, enum weight weight)
{
	const int by_size = ORDER(fabs(change_amount(b, weight)), fabs(change_amount(a, weight)));
	const int by_name = by_size ? by_size : strcmp(a->symbol, b->symbol);
	return by_name ? by_name : strcmp(a->dso, b->dso);
}

DEFINE_ORDER(by_period, struct change)
{
	return order_by_size(a, b, WEIGHT_PERIOD);
}

DEFINE_ORDER(by_samples, struct change)
{
	return order_by_size(a, b, WEIGHT_SAMPLES);
}

void difference_build(struct difference *difference, const struct selection *old,
		      const struct selection *new)
{
	AUTO(pool) struct pool keys = { 0 };
	add_side(difference, &keys, old, false);
	add_side(difference, &keys, new, true);
	if (new->profile->weight == WEIGHT_SAMPLES)
		vec_sort(&difference->functions, by_samples);
	else
		vec_sort(&difference->functions, by_period);
}

void difference_cleanup(struct difference *difference)
{
	vec_free(&difference->functions);
}

double cost_amount(struct cost cost, enum weight weight)
{
	return (double)(weight == WEIGHT_SAMPLES ? cost.samples : cost.period);
}

double change_amount(const struct change *change, enum weight weight)
{
	return cost_amount(change->new, weight) - cost_amount(change->old, weight);
}

double change_percent(const struct change *change, enum weight weight)
{
	return 100 * change_amount(change, weight) / cost_amount(change->old, weight);
}

/* The number of samples is taken to be Poisson. */
static double variance(struct cost cost, enum weight weight)
{
	return cost.samples ? cost_amount(cost, weight) * cost_amount(cost, weight) /
				      (double)cost.samples
			    : 0;
}

bool change_is_noise(const struct change *change, enum weight weight)
{
	const double deviations = change->symbol ? 3 : 2;
	return fabs(change_amount(change, weight)) <=
	       deviations * sqrt(variance(change->old, weight) + variance(change->new, weight));
}
