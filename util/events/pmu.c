#include "events/pmu.h"

#include <errno.h>
#include <fcntl.h>
#include <strings.h>

#include "base/file.h"
#include "base/parse.h"

void pmus_read(const char *folder, enum pmu_choice choice, pmu_vec *pmus)
{
	AUTO(str_vec) str_vec names = { 0 };
	list_folder_at(AT_FDCWD, folder, &names);
	vec_each(name, &names) {
		AUTO(heap) char *cpus = read_text("%s/%s/cpus", folder, *name);
		if (choice == CORE_PMUS && !(cpus && *cpus))
			continue;
		struct pmu pmu = { .name = must_strdup(*name),
				   .path = must_asprintf("%s/%s", folder, *name) };
		pmu.type = (uint32_t)read_number(-1, "%s/type", pmu.path);
		pmu.is_core = cpus && *cpus;
		if (!cpus)
			cpus = read_text("%s/cpumask", pmu.path);
		if (cpus)
			error_free(parse_ranges(cpus, &pmu.cpus));
		vec_push(pmus, pmu);
	}
}

void pmus_cleanup(pmu_vec *pmus)
{
	vec_each(pmu, pmus) {
		free(pmu->name);
		free(pmu->path);
		vec_free(&pmu->cpus);
	}
	vec_free(pmus);
}

static void list_part(const struct pmu *pmu, const char *part, str_vec *names)
{
	AUTO(heap) char *folder = must_asprintf("%s/%s", pmu->path, part);
	list_folder_at(AT_FDCWD, folder, names);
}

void pmu_list_events(const struct pmu *pmu, str_vec *names)
{
	AUTO(str_vec) str_vec files = { 0 };
	list_part(pmu, "events", &files);
	/* Files with a dot hold an event's unit or scale. */
	vec_each(file, &files)
		if (!strchr(*file, '.'))
			vec_push(names, TAKE(*file));
}

char *pmu_event_terms(const struct pmu *pmu, const char *name)
{
	AUTO(str_vec) str_vec names = { 0 };
	pmu_list_events(pmu, &names);
	vec_each(known, &names)
		if (strcasecmp(*known, name) == 0)
			return read_text("%s/events/%s", pmu->path, *known);
	return NULL;
}

static __u64 *config_word(struct perf_event_attr *attr, const char *name)
{
	return streq(name, "config")	? &attr->config
	       : streq(name, "config1") ? &attr->config1
	       : streq(name, "config2") ? &attr->config2
					: NULL;
}

static struct error *unknown_term(const struct pmu *pmu, const char *term)
{
	AUTO(str_vec) str_vec terms = { 0 };
	AUTO(vec) byte_buf known = { 0 };
	list_part(pmu, "format", &terms);
	vec_each(name, &terms)
		buf_printf(&known, "%s, ", *name);
	return error_hint(
		error_usage("%s has no term or event '%s'", pmu->name, term),
		"its terms are %sconfig, period, freq and name; its events are in %s/events",
		buf_cstr(&known), pmu->path);
}

struct error *pmu_set_term(const struct pmu *pmu, const char *term, uint64_t value,
			   struct perf_event_attr *attr)
{
	__u64 *word = config_word(attr, term);
	if (word) {
		*word = value;
		return NULL;
	}
	/* A format reads like "config:0-7,32-35". */
	AUTO(heap) char *format = read_text("%s/format/%s", pmu->path, term);
	AUTO(vec) int_vec bits = { 0 };
	char *colon = format ? strchr(format, ':') : NULL;
	if (!colon)
		return unknown_term(pmu, term);
	*colon = '\0';
	word = config_word(attr, format);
	if (!word || error_discard(parse_ranges(colon + 1, &bits)) || *vec_last(&bits) >= 64)
		return error_hint(error_new("term '%s' of %s lies in %s, which tprof cannot set",
					    term, pmu->name, format),
				  "leave it out");
	if (bits.len < 64 && value >> bits.len)
		return error_hint(
			error_usage("0x%" PRIx64 " is too large for term '%s'", value, term),
			"it has %zu bit%s", bits.len, plural(bits.len));
	vec_each(bit, &bits) {
		*word = (*word & ~(UINT64_C(1) << *bit)) | (value & 1) << *bit;
		value >>= 1;
	}
	return NULL;
}

struct error *online_cpus(int_vec *cpus)
{
	static const char path[] = "/sys/devices/system/cpu/online";
	AUTO(heap) char *list = read_text("%s", path);
	return list ? parse_ranges(list, cpus)
		    : error_hint(error_system(errno, "cannot read %s", path),
				 "mount sysfs on /sys");
}
