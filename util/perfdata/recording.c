#include "perfdata/recording.h"

#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "base/hash.h"
#include "perfdata/event_names.h"

void recording_cleanup(struct recording *recording)
{
	vec_each(event, &recording->events) {
		free((*event)->name);
		vec_free(&(*event)->ids);
		free(*event);
	}
	vec_free(&recording->events);
	idmap_cleanup(&recording->event_by_id);
	vec_free(&recording->event_by_near_id);
	free(recording->hostname);
	free(recording->os_release);
	free(recording->version);
	free(recording->arch);
	free(recording->cpu_desc);
	str_vec_cleanup(&recording->command_line);
	vec_each(listed, &recording->build_ids)
		free(listed->path);
	vec_free(&recording->build_ids);
	idmap_cleanup(&recording->build_id_by_path);
	vec_free(&recording->tracing_data);
	array_each(extra, recording->extras)
		vec_free(extra);
	*recording = (struct recording){ 0 };
}

/* The place of `field`, given the fields that would come before it. */
static int place_of(uint64_t type, uint64_t field, uint64_t before)
{
	return type & field ? __builtin_popcountll(type & before) : NO_FIELD;
}

static struct field_places find_places(const struct perf_event_attr *attr)
{
	const uint64_t type = attr->sample_type, trailer = attr->sample_id_all ? type : 0;
	const uint64_t before_time = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	const uint64_t after_id = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	const uint64_t after_time = after_id | PERF_SAMPLE_ID;
	struct field_places places = {
		.sample_id = place_of(type, PERF_SAMPLE_ID,
				      before_time | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR),
		.sample_time = place_of(type, PERF_SAMPLE_TIME, before_time),
		.trailer_id = place_of(trailer, PERF_SAMPLE_ID, after_id),
		.trailer_time = place_of(trailer, PERF_SAMPLE_TIME, after_time),
		.trailer_words = __builtin_popcountll(
			trailer & (after_time | PERF_SAMPLE_TIME | PERF_SAMPLE_TID)),
	};
	if (type & PERF_SAMPLE_IDENTIFIER)
		places.sample_id = 0;
	if (trailer & PERF_SAMPLE_IDENTIFIER)
		places.trailer_id = 0;
	return places;
}

struct event *recording_add_event(struct recording *recording, const struct perf_event_attr *attr)
{
	struct event *event = NEW(struct event);
	event->attr = *attr;
	event->name = event_name_from_attr(attr);
	event->name_is_derived = true;
	event->index = event->leader = (uint32_t)recording->events.len;
	event->places = find_places(attr);
	vec_push(&recording->events, event);
	const struct field_places *first = &recording->events.at[0]->places;
	recording->mixed_layouts |= first->sample_time != event->places.sample_time ||
				    first->trailer_time != event->places.trailer_time;
	recording->time_at = (uint8_t)(recording->mixed_layouts || recording->swap ||
						       first->sample_time == NO_FIELD
					       ? 0
					       : RECORD_HEADER_SIZE + 8 * first->sample_time);
	return event;
}

void recording_add_id(struct recording *recording, struct event *event, uint64_t id)
{
	uint32_t *index = idmap_entry(&recording->event_by_id, id, 0);
	if (*index != event->index)
		vec_push(&event->ids, id);
	*index = event->index;
	if (recording->event_by_id.count == 1)
		recording->first_id = id;
	if (id - recording->first_id < 64 * KIB) {
		vec_cover(&recording->event_by_near_id, id - recording->first_id);
		recording->event_by_near_id.at[id - recording->first_id] = event;
	}
}

void event_rename(struct event *event, const char *name)
{
	if (!*name)
		return;
	free(event->name);
	event->name = must_strdup(name);
	event->name_is_derived = false;
}

void recording_name_tracepoint(struct recording *recording, uint64_t id, const char *name)
{
	vec_each(event, &recording->events)
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT && (*event)->attr.config == id &&
		    (*event)->name_is_derived)
			event_rename(*event, name);
}

void recording_add_build_id(struct recording *recording, const char *path, struct build_id id,
			    bool in_kernel)
{
	const XXH128_hash_t key = XXH3_128bits(path, strlen(path));
	const size_t known = recording->build_id_by_path.count;
	uint32_t *index = idmap_entry(&recording->build_id_by_path, key.low64, key.high64);
	if (*index != NO_ID && build_id_equal(&recording->build_ids.at[*index].id, &id))
		return;
	*index = recording->build_id_by_path.count > known ? (uint32_t)recording->build_ids.len
							   : NO_ID;
	vec_push(&recording->build_ids, { must_strdup(path), id, in_kernel });
}

const struct build_id *recording_build_id(const struct recording *recording, const char *path)
{
	const XXH128_hash_t key = XXH3_128bits(path, strlen(path));
	const uint32_t index = idmap_get(&recording->build_id_by_path, key.low64, key.high64);
	return index == NO_ID || !recording->build_ids.at[index].id.size
		       ? NULL
		       : &recording->build_ids.at[index].id;
}

static char *host_cpu_description(void)
{
	FILE *info = fopen("/proc/cpuinfo", "re");
	char line[256], model[256] = "";
	if (!info)
		return NULL;
	for (int lines = 0; lines < 8 && !model[0] && fgets(line, sizeof(line), info); lines++)
		if (sscanf(line, "model name : %255[^\n]", model) != 1)
			model[0] = '\0';
	fclose(info);
	return model[0] ? must_strdup(model) : NULL;
}

void recording_describe_host(struct recording *recording)
{
	struct utsname names;
	struct sysinfo sizes;
	uname(&names);
	sysinfo(&sizes);
	recording->hostname = must_strdup(names.nodename);
	recording->os_release = must_strdup(names.release);
	recording->arch = must_strdup(names.machine);
	recording->version = must_strdup("tprof " TPROF_VERSION);
	recording->cpu_desc = host_cpu_description();
	recording->cpus_available = (uint32_t)get_nprocs_conf();
	recording->cpus_online = (uint32_t)get_nprocs();
	recording->memory_kib = (uint64_t)sizes.totalram * sizes.mem_unit / KIB;
	recording->clock_wall_ns = realtime_ns();
	recording->clock_sample_ns = monotonic_ns();
}

bool recording_is_from_here(const struct recording *recording)
{
	struct utsname here;
	uname(&here);
	return recording->hostname && streq(recording->hostname, here.nodename) &&
	       recording->os_release && streq(recording->os_release, here.release) &&
	       recording->arch && streq(recording->arch, here.machine);
}
