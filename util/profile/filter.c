#include "profile/filter.h"

#include <ctype.h>

#include "base/file.h"

void filter_cleanup(struct filter *filter)
{
	str_vec_cleanup(&filter->comms);
	str_vec_cleanup(&filter->dsos);
	str_vec_cleanup(&filter->symbols);
	vec_free(&filter->pids);
	vec_free(&filter->tids);
	vec_free(&filter->cpus);
	vec_free(&filter->times);
}

bool time_ranges_are_relative(const char *text)
{
	return strchr(text, '%') != NULL;
}

/* Digit by digit, since a double cannot hold every nanosecond of a long uptime. */
static const char *read_timestamp(const char *text, uint64_t *ns)
{
	char *end;
	if (!isdigit((unsigned char)*text))
		return text;
	*ns = strtoull(text, &end, 10) * NS_PER_SEC;
	if (*end == '.')
		for (uint64_t unit = NS_PER_SEC / 10; isdigit((unsigned char)*++end); unit /= 10)
			*ns += (uint64_t)(*end - '0') * unit;
	return end;
}

static bool read_absolute(const char *text, struct time_range *range)
{
	*range = (struct time_range){ 0, UINT64_MAX };
	text = read_timestamp(text, &range->start);
	if (*text == ',')
		text = read_timestamp(text + 1, &range->end);
	return !*text && range->start <= range->end;
}

static bool read_relative(const char *text, struct time_range whole, struct time_range *range)
{
	char *rest;
	double from = 0, to = strtod(text, &rest);
	if (after_prefix(rest, "%-")) {
		from = to;
		to = strtod(rest + 2, &rest);
		if (!streq(rest, "%"))
			return false;
	} else if (after_prefix(rest, "%/")) {
		const double slice = (double)strtol(rest + 2, &rest, 10);
		from = to * (slice - 1);
		to *= slice;
		if (*rest)
			return false;
	} else if (!streq(rest, "%")) {
		return false;
	}
	if (!(from >= 0 && from < to && to <= 100))
		return false;
	const double percent = (double)(whole.end - whole.start) / 100;
	range->start = whole.start + (uint64_t)(from * percent);
	/* Neighbouring slices share no sample. */
	range->end = to == 100 ? whole.end : whole.start + (uint64_t)(to * percent) - 1;
	return true;
}

struct error *filter_add_times(struct filter *filter, const char *text, struct time_range whole)
{
	const bool is_relative = time_ranges_are_relative(text);
	AUTO(str_vec) str_vec pieces = { 0 };
	str_vec_split(&pieces, text, is_relative ? ", " : " ");
	vec_each(piece, &pieces) {
		struct time_range range;
		if (!(is_relative ? read_relative(*piece, whole, &range)
				  : read_absolute(*piece, &range)))
			return error_hint(
				error_usage("option --time: '%s' is not a range of time", *piece),
				"use START,END in the seconds that `tprof script` prints, or a "
				"share such as 20%%-50%%");
		vec_push(&filter->times, range);
	}
	return NULL;
}

bool filter_accepts_moment(const struct filter *filter, const struct origin *origin)
{
	bool in_time = !filter->times.len;
	vec_each(range, &filter->times)
		in_time |= origin->time >= range->start && origin->time <= range->end;
	return in_time && (!filter->cpus.len || int_vec_has(&filter->cpus, origin->cpu));
}

bool filter_accepts_thread(const struct filter *filter, const struct origin *origin,
			   const char *comm)
{
	return (!filter->pids.len || int_vec_has(&filter->pids, origin->pid)) &&
	       (!filter->tids.len || int_vec_has(&filter->tids, origin->tid)) &&
	       (!filter->comms.len || str_vec_has(&filter->comms, comm));
}

bool filter_accepts_function(const struct filter *filter, const char *dso, const char *symbol)
{
	bool in_dso = !filter->dsos.len;
	vec_each(wanted, &filter->dsos)
		in_dso |= streq(path_base(*wanted), dso);
	return in_dso && (!filter->symbols.len || str_vec_has(&filter->symbols, symbol));
}
