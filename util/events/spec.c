#include "events/spec.h"

#include <ctype.h>
#include <errno.h>

#include "base/file.h"
#include "base/text.h"
#include "events/libperf.h"
#include "events/tracefs.h"
#include "perfdata/event_names.h"

struct parser {
	const char *pmu_folder;
	bool has_read_pmus;
	pmu_vec pmus, cores;
	int tracefs;
	event_spec_vec *specs;
	const struct pmu *core; /* the core type that generic events are for, on a hybrid CPU */
	bool used_core;
};

void event_specs_cleanup(event_spec_vec *specs)
{
	vec_each(spec, specs) {
		if (spec->trial)
			counter_close(spec->trial);
		free(spec->name);
		free(spec->tracepoint);
		free(spec->filter);
		vec_free(&spec->cpus);
	}
	vec_free(specs);
}

static const pmu_vec *pmus_of(struct parser *parser)
{
	if (!parser->has_read_pmus)
		pmus_read(parser->pmu_folder, ALL_PMUS, &parser->pmus);
	parser->has_read_pmus = true;
	return &parser->pmus;
}

static void add_to_name(struct event_spec *spec, const char *modifiers, bool had_modifiers)
{
	AUTO(heap) char *before = spec->name;
	spec->name = must_asprintf(
		"%s%s%s", before, had_modifiers || !*modifiers || ends_with(before, "/") ? "" : ":",
		modifiers);
}

static bool are_modifiers(const char *text)
{
	return !text[strspn(text, "ukhGHIpPSDWe")];
}

static bool name_has_modifiers(const char *name)
{
	const char *colon = strrchr(name, ':'), *slash = strrchr(name, '/');
	return slash || (colon && are_modifiers(colon + 1));
}

static struct error *apply_modifiers(struct event_spec *spec, const char *modifiers)
{
	struct perf_event_attr *attr = &spec->attr;
	unsigned precision = attr->precise_ip;
	if (!are_modifiers(modifiers))
		return error_hint(error_usage("unsupported modifier in ':%s'", modifiers),
				  "the modifiers are u, k, h, G, H, I, p, P, S, D, W and e");
	if (strpbrk(modifiers, "ukh") && !spec->picks_levels)
		attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = spec->picks_levels =
			true;
	if (strpbrk(modifiers, "GH")) {
		attr->exclude_guest = !strchr(modifiers, 'G');
		attr->exclude_host = !strchr(modifiers, 'H');
	}
	for (const char *letter = modifiers; *letter; letter++) {
		attr->exclude_user &= *letter != 'u';
		attr->exclude_kernel &= *letter != 'k';
		attr->exclude_hv &= *letter != 'h';
		attr->exclude_idle |= *letter == 'I';
		attr->pinned |= *letter == 'D';
		attr->exclusive |= *letter == 'e';
		attr->sample_type |= *letter == 'S' ? PERF_SAMPLE_READ : 0;
		spec->wants_most_precise |= *letter == 'P';
		precision += *letter == 'p';
	}
	if (precision > 3)
		return error_hint(error_usage("too many p modifiers"),
				  "use at most three, or P for the most that works");
	attr->precise_ip = (spec->wants_most_precise ? 3 : precision) & 3;
	add_to_name(spec, modifiers, name_has_modifiers(spec->name));
	return NULL;
}

void event_spec_keep_to_user(struct event_spec *spec)
{
	error_free(apply_modifiers(spec, "u"));
}

/* Takes over `name`. */
static struct event_spec *add_spec(struct parser *parser, char *name, const struct pmu *pmu)
{
	vec_push(parser->specs,
		 { .name = name,
		   .leader = parser->specs->len,
		   .attr = { .size = sizeof(struct perf_event_attr), .exclude_guest = true } });
	struct event_spec *spec = vec_last(parser->specs);
	if (pmu) {
		spec->attr.type = pmu->type;
		vec_append(&spec->cpus, pmu->cpus.at, pmu->cpus.len);
	}
	return spec;
}

static bool is_for_cores(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
	       attr->type == PERF_TYPE_RAW;
}

static bool lookup_generic(const char *name, struct perf_event_attr *attr)
{
	const size_t digits = name[0] == 'r' ? strspn(name + 1, "0123456789abcdefABCDEFx") : 0;
	char *end = NULL;
	if (event_name_lookup(name, attr))
		return true;
	const uint64_t config = digits ? strtoull(name + 1, &end, 16) : 0;
	if (!digits || *end)
		return false;
	attr->type = PERF_TYPE_RAW;
	attr->config = config;
	return true;
}

static void set_generic(struct event_spec *spec, const struct perf_event_attr *generic,
			const struct pmu *pmu)
{
	const bool picks_pmu = pmu && pmu->is_core && is_for_cores(generic);
	spec->attr.type = pmu && generic->type == PERF_TYPE_RAW ? pmu->type : generic->type;
	spec->attr.config = generic->config | (picks_pmu && generic->type != PERF_TYPE_RAW
						       ? (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT
						       : 0);
}

static struct error *apply_terms(struct event_spec *spec, const struct pmu *pmu, const char *text,
				 bool may_name_event);

static struct error *apply_term(struct event_spec *spec, const struct pmu *pmu, char *term,
				bool may_name_event)
{
	char *text = strchr(term, '='), *end = NULL;
	struct perf_event_attr generic = { 0 };
	if (text)
		*text++ = '\0';
	if (text && streq(term, "name")) {
		free(spec->name);
		spec->name =
			must_strndup(text + (*text == '\''), strcspn(text + (*text == '\''), "'"));
		return NULL;
	}
	AUTO(heap) char *named = pmu && !text && may_name_event ? pmu_event_terms(pmu, term) : NULL;
	if (named)
		return apply_terms(spec, pmu, named, false);
	if (pmu && !text && lookup_generic(term, &generic)) {
		set_generic(spec, &generic, pmu);
		return NULL;
	}
	if (text && streq(text, "?"))
		return NULL; /* the user is to give this one */
	errno = 0;
	const uint64_t value = text ? strtoull(text, &end, 0) : 1;
	if (text && (errno || *end || !isdigit((unsigned char)*text)))
		return error_hint(error_usage("unsupported term %s=%s", term, text),
				  "a term takes a number, as in event=0x3c or period=100000");
	if (streq(term, "period") || streq(term, "freq")) {
		spec->attr.freq = streq(term, "freq");
		spec->attr.sample_period = value;
		return NULL;
	}
	if (!pmu)
		return error_hint(error_usage("unsupported term '%s'", term),
				  "this kind of event takes period, freq and name");
	return pmu_set_term(pmu, term, value, &spec->attr);
}

static struct error *apply_terms(struct event_spec *spec, const struct pmu *pmu, const char *text,
				 bool may_name_event)
{
	AUTO(str_vec) str_vec terms = { 0 };
	str_vec_split(&terms, text, ",");
	vec_each(term, &terms)
		TRY(apply_term(spec, pmu, *term, may_name_event));
	return NULL;
}

static struct error *unknown_event(const char *name, const str_vec *known, const char *otherwise)
{
	struct suggestion near = { .typed = name };
	vec_each(each, known)
		suggestion_offer(&near, *each);
	struct error *error = error_usage("unknown event '%s'", name);
	return near.best ? error_hint(error, "did you mean %s?", near.best)
			 : error_hint(error, "%s", otherwise);
}

static struct error *add_tracepoints(struct parser *parser, const char *name, const char *suffix)
{
	AUTO(heap) char *system = must_strndup(name, strcspn(name, ":"));
	AUTO(str_vec) str_vec names = { 0 };
	if (parser->tracefs < 0)
		TRY(tracefs_open(&parser->tracefs));
	tracefs_match(parser->tracefs, system, name + strlen(system) + 1, &names);
	if (!names.len) {
		tracefs_match(parser->tracefs, "*", "*", &names);
		return unknown_event(
			name, &names,
			"the tracepoints are listed in /sys/kernel/tracing/available_events");
	}
	vec_each(match, &names) {
		struct event_spec *spec =
			add_spec(parser, must_asprintf("%s%s", *match, suffix), NULL);
		uint64_t id = 0;
		spec->tracepoint = must_strdup(*match);
		TRY(tracefs_event_id(parser->tracefs, *match, &id));
		spec->attr.type = PERF_TYPE_TRACEPOINT;
		spec->attr.config = id;
	}
	return NULL;
}

/* An event that PMUs name in sysfs, such as mem-loads. */
static struct error *add_named(struct parser *parser, const char *name, const char *suffix)
{
	const size_t before = parser->specs->len;
	AUTO(str_vec) str_vec known = { 0 };
	vec_each(pmu, pmus_of(parser)) {
		AUTO(heap) char *terms = pmu_event_terms(pmu, name);
		if (terms)
			TRY(apply_terms(add_spec(parser,
						 before == parser->specs->len && !parser->core
							 ? must_asprintf("%s%s", name, suffix)
							 : must_asprintf("%s/%s/", pmu->name, name),
						 pmu),
					pmu, terms, false));
		pmu_list_events(pmu, &known);
	}
	if (parser->specs->len > before)
		return NULL;
	event_names_list(&known);
	return unknown_event(name, &known,
			     "use a generic name such as cycles or page-faults, rNNN, pmu/terms/ "
			     "or system:tracepoint");
}

/* `suffix` is "/terms/" or "". */
static struct error *add_events_named(struct parser *parser, const char *name, const char *terms,
				      const char *suffix)
{
	struct perf_event_attr generic = { 0 };
	if (lookup_generic(name, &generic)) {
		const struct pmu *core = is_for_cores(&generic) ? parser->core : NULL;
		parser->used_core |= core != NULL;
		set_generic(add_spec(parser,
				     core ? must_asprintf("%s/%s%s%s/", core->name, name,
							  *terms ? "," : "", terms)
					  : must_asprintf("%s%s", name, suffix),
				     core),
			    &generic, core);
		return NULL;
	}
	return strchr(name, ':') ? add_tracepoints(parser, name, suffix)
				 : add_named(parser, name, suffix);
}

static const struct pmu *find_pmu(struct parser *parser, const char *name)
{
	vec_each(pmu, pmus_of(parser))
		if (streq(pmu->name, name))
			return pmu;
	return NULL;
}

static struct error *add_event(struct parser *parser, const char *text)
{
	const char *open = strchr(text, '/'), *close = strrchr(text, '/'),
		   *colon = strrchr(text, ':');
	const size_t first = parser->specs->len;
	if (open && open == close)
		return error_hint(error_usage("event '%s' lacks its closing /", text),
				  "write terms between two slashes, as in cpu/event=0x3c/");
	AUTO(heap)
	char *name = must_strndup(text, open	? (size_t)(open - text)
					: colon ? (size_t)(colon - text)
						: strlen(text));
	const char *modifiers = open ? close + 1 + (close[1] == ':') : colon ? colon + 1 : "";
	if (!open && colon && !are_modifiers(modifiers) && !strchr(name, ':') &&
	    !lookup_generic(name, &(struct perf_event_attr){ 0 })) {
		free(name);
		name = must_strdup(text);
		modifiers = "";
	}
	AUTO(heap)
	char *terms = open ? must_strndup(open + 1, (size_t)(close - open - 1)) : must_strdup("");
	AUTO(heap) char *suffix = open ? must_asprintf("/%s/", terms) : must_strdup("");
	const struct pmu *pmu = open ? find_pmu(parser, name) : NULL;
	if (pmu)
		add_spec(parser, must_asprintf("%s%s", name, suffix), pmu);
	struct error *error = pmu ? NULL : add_events_named(parser, name, terms, suffix);
	if (error && open && !strchr(name, ':'))
		return error_hint(error,
				  "this machine has no PMU of that name either; %s lists them",
				  parser->pmu_folder);
	TRY(error);
	for (size_t i = first; i < parser->specs->len; i++) {
		TRY(apply_terms(&parser->specs->at[i], pmu, terms, true));
		TRY(apply_modifiers(&parser->specs->at[i], modifiers));
	}
	return NULL;
}

/* Splits at the commas that are outside braces and slashes. */
static void split_list(const char *text, str_vec *items)
{
	bool in_terms = false, in_group = false;
	for (const char *start = text;; text++) {
		in_terms ^= *text == '/';
		in_group = *text == '{' || (in_group && *text != '}');
		if (*text && (*text != ',' || in_terms || in_group))
			continue;
		AUTO(heap) char *item = must_strndup(start, (size_t)(text - start));
		str_vec_split(items, item, "");
		if (!*text)
			return;
		start = text + 1;
	}
}

static struct error *add_group(struct parser *parser, const char *text)
{
	const char *open = strchr(text, '{'), *close = strchr(text, '}');
	const size_t leader = parser->specs->len;
	if (!open || !close || close < open || strchr(open + 1, '{') ||
	    (close[1] && close[1] != ':'))
		return error_hint(error_usage("'%s' is not a group of events", text),
				  "write one as {cycles,instructions} or {cycles,instructions}:u");
	AUTO(heap) char *inside = must_strndup(open + 1, (size_t)(close - open - 1));
	AUTO(str_vec) str_vec members = { 0 };
	split_list(inside, &members);
	vec_each(member, &members)
		TRY(add_event(parser, *member));
	for (size_t i = leader; i < parser->specs->len; i++) {
		struct event_spec *spec = &parser->specs->at[i];
		spec->leader = leader;
		TRY(apply_modifiers(spec, close + 1 + (close[1] == ':')));
		/* A group can only count where all of its members can. */
		if (spec->cpus.len && !parser->specs->at[leader].cpus.len)
			vec_append(&parser->specs->at[leader].cpus, spec->cpus.at, spec->cpus.len);
	}
	return NULL;
}

static struct error *add_item(struct parser *parser, const char *text)
{
	struct error *(*const add)(struct parser *, const char *) =
		strpbrk(text, "{}") ? add_group : add_event;
	if (parser->cores.len < 2)
		return add(parser, text);
	vec_each(pmu, &parser->cores) {
		parser->core = pmu;
		parser->used_core = false;
		TRY(add(parser, text));
		if (!parser->used_core)
			break;
	}
	return NULL;
}

struct error *event_specs_parse(const char *text, const char *pmu_folder, event_spec_vec *specs)
{
	struct parser parser = { .pmu_folder = pmu_folder, .tracefs = -1, .specs = specs };
	AUTO(str_vec) str_vec items = { 0 };
	const size_t before = specs->len;
	struct error *error = NULL;
	pmus_read(pmu_folder, CORE_PMUS, &parser.cores);
	split_list(text, &items);
	vec_each(item, &items)
		error = error ? error : add_item(&parser, *item);
	pmus_cleanup(&parser.pmus);
	pmus_cleanup(&parser.cores);
	fd_cleanup(&parser.tracefs);
	if (!error && specs->len == before)
		return error_hint(error_usage("'%s' names no event", text),
				  "name one, as in -e cycles");
	return error;
}
