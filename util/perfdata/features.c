#include "perfdata/features.h"

#include <limits.h>
#include <time.h>

#include "perfdata/metadata.h"

/* A 32-bit length, then that many bytes, padded with NULs. */
static char *read_string(struct cursor *in)
{
	return cursor_copy_text(cursor_split(in, cursor_u32(in)));
}

static void add_string(byte_buf *out, const char *text)
{
	const size_t length = strlen(text), padded = align_up(length + 1, 8);
	buf_u32(out, (uint32_t)padded);
	buf_str(out, text);
	buf_fill(out, 0, padded - length);
}

static const size_t string_members[] = {
	[FEATURE_HOSTNAME] = offsetof(struct recording, hostname),
	[FEATURE_OS_RELEASE] = offsetof(struct recording, os_release),
	[FEATURE_VERSION] = offsetof(struct recording, version),
	[FEATURE_ARCH] = offsetof(struct recording, arch),
	[FEATURE_CPU_DESC] = offsetof(struct recording, cpu_desc),
};

static size_t string_member(uint64_t feature)
{
	return feature < ARRAY_SIZE(string_members) ? string_members[feature] : 0;
}

static bool starts_path(struct cursor in, size_t offset)
{
	in = cursor_slice(in, offset, 1);
	const uint8_t first = cursor_u8(&in);
	return first == '/' || first == '[';
}

static void read_build_ids(struct recording *recording, struct cursor *in)
{
	enum { ID_ROOM = 24 };
	for (bool first = true, has_pid = true; cursor_left(in) >= RECORD_HEADER_SIZE;
	     first = false) {
		cursor_take(in, 4);
		const uint16_t misc = cursor_u16(in);
		struct cursor entry =
			cursor_split(in, (uint64_t)cursor_u16(in) - RECORD_HEADER_SIZE);
		/* Before Linux 2.6.35 an entry had no pid. */
		if (first)
			has_pid = !starts_path(entry, ID_ROOM);
		cursor_take(&entry, has_pid ? 4 : 0);
		const uint8_t *id = cursor_take(&entry, ID_ROOM);
		const uint8_t mode = misc_cpu_mode(misc);
		AUTO(heap) char *path = cursor_copy_text(entry);
		if (id && mode != PERF_RECORD_MISC_GUEST_KERNEL &&
		    mode != PERF_RECORD_MISC_GUEST_USER)
			recording_add_build_id(recording, path,
					       build_id_from(id, misc & MISC_BUILD_ID_SIZE
									 ? id[BUILD_ID_MAX]
									 : BUILD_ID_MAX),
					       mode == PERF_RECORD_MISC_KERNEL);
	}
}

static void add_build_ids(const struct recording *recording, byte_buf *out)
{
	vec_each(listed, &recording->build_ids) {
		const size_t start = record_begin(
			out, RECORD_BUILD_ID,
			MISC_BUILD_ID_SIZE | (listed->in_kernel ? PERF_RECORD_MISC_KERNEL
								: PERF_RECORD_MISC_USER));
		buf_u32(out, UINT32_MAX); /* the pid that means the host */
		buf_add(out, listed->id.bytes, BUILD_ID_MAX);
		buf_add(out, (uint8_t[4]){ listed->id.size }, 4);
		buf_add(out, listed->path, strnlen(listed->path, PATH_MAX - 1));
		buf_char(out, '\0');
		record_end(out, start);
	}
}

static void read_command_line(struct recording *recording, struct cursor *in)
{
	struct cursor as_one_string = *in;
	const uint32_t count = cursor_u32(in);
	str_vec_cleanup(&recording->command_line);
	/* hiperf stores one string in place of the list. */
	if (count && count == cursor_left(in)) {
		vec_push(&recording->command_line, read_string(&as_one_string));
		return;
	}
	for (uint32_t i = 0; i < count && !in->overrun; i++)
		vec_push(&recording->command_line, read_string(in));
}

static void read_event_names(struct recording *recording, struct cursor *in)
{
	const uint32_t count = cursor_u32(in), attr_size = cursor_u32(in);
	for (uint32_t i = 0; i < count && !in->overrun; i++) {
		cursor_take(in, attr_size);
		const uint64_t id_count = cursor_u32(in);
		AUTO(heap) char *name = read_string(in);
		struct cursor ids = cursor_split(in, id_count * 8);
		struct event *event =
			id_count ? recording_event_by_id(recording, cursor_u64(&ids)) : NULL;
		if (!event && count == recording->events.len)
			event = recording->events.at[i];
		if (event && !in->overrun)
			event_rename(event, name);
	}
}

static void add_event_names(const struct recording *recording, byte_buf *out)
{
	buf_u32(out, (uint32_t)recording->events.len);
	buf_u32(out, sizeof(struct perf_event_attr));
	vec_each(each, &recording->events) {
		const struct event *event = *each;
		buf_add(out, &event->attr, sizeof(event->attr));
		buf_u32(out, (uint32_t)event->ids.len);
		add_string(out, event->name);
		buf_add(out, event->ids.at, event->ids.len * 8);
	}
}

static void read_groups(struct recording *recording, struct cursor *in)
{
	for (size_t groups = cursor_u32(in), budget = recording->events.len; groups && !in->overrun;
	     groups--) {
		free(read_string(in));
		const uint32_t leader = cursor_u32(in), members = cursor_u32(in);
		for (size_t i = leader; i < recording->events.len && i - leader < members && budget;
		     i++, budget--)
			recording->events.at[i]->leader = leader;
	}
}

static void add_groups(const struct recording *recording, byte_buf *out)
{
	AUTO(vec) byte_buf groups = { 0 };
	uint32_t count = 0;
	for (uint32_t leader = 0, end; leader < recording->events.len; leader = end) {
		for (end = leader + 1;
		     end < recording->events.len && recording->events.at[end]->leader == leader;)
			end++;
		if (end - leader == 1)
			continue;
		add_string(&groups, "{anon_group}");
		buf_u32(&groups, leader);
		buf_u32(&groups, end - leader);
		count++;
	}
	if (!count)
		return;
	buf_u32(out, count);
	buf_add(out, groups.at, groups.len);
}

/* Pairs of strings. One lists "name,type,config" for each event, a line each. */
static void read_simpleperf_meta(struct recording *recording, struct cursor *in)
{
	while (cursor_left(in)) {
		const char *key = cursor_string(in), *value = cursor_string(in);
		AUTO(str_vec) str_vec fields = { 0 };
		if (streq(key, "event_type_info"))
			str_vec_split(&fields, value, ",\n");
		for (size_t i = 0; i + 2 < fields.len; i += 3)
			if (strtoul(fields.at[i + 1], NULL, 10) == PERF_TYPE_TRACEPOINT)
				recording_name_tracepoint(recording,
							  strtoull(fields.at[i + 2], NULL, 10),
							  fields.at[i]);
	}
}

bool feature_decode(struct recording *recording, uint64_t feature, struct cursor in)
{
	if (!cursor_left(&in))
		return true;
	if (string_member(feature)) {
		char **text = (char **)((char *)recording + string_member(feature));
		/* Another thread may be reading the first. */
		*text = *text ? *text : read_string(&in);
	}
	switch (feature) {
	case FEATURE_TRACING_DATA:
		metadata_set_tracing_data(recording, in);
		break;
	case FEATURE_BUILD_ID:
		read_build_ids(recording, &in);
		break;
	case FEATURE_CPU_COUNT:
		recording->cpus_available = cursor_u32(&in);
		recording->cpus_online = cursor_u32(&in);
		break;
	case FEATURE_TOTAL_MEMORY:
		/* hiperf stores text here. */
		recording->memory_kib = cursor_left(&in) == 8 ? cursor_u64(&in) : 0;
		break;
	case FEATURE_COMMAND_LINE:
		read_command_line(recording, &in);
		break;
	case FEATURE_EVENT_DESC:
		read_event_names(recording, &in);
		break;
	case FEATURE_GROUP_DESC:
		read_groups(recording, &in);
		break;
	case FEATURE_COMPRESSED:
		cursor_take(&in, 8);
		recording->compression_level = cursor_u32(&in);
		break;
	case FEATURE_SAMPLE_TIME:
		recording->sampled.start = cursor_u64(&in);
		recording->sampled.end = cursor_u64(&in);
		break;
	case FEATURE_CLOCK_DATA:
		cursor_take(&in, 8);
		recording->clock_wall_ns = cursor_u64(&in);
		recording->clock_sample_ns = cursor_u64(&in);
		break;
	case FEATURE_SIMPLEPERF_META:
		read_simpleperf_meta(recording, &in);
		break;
	default:
		break;
	}
	return !in.overrun;
}

static void add_compression(const struct recording *recording, byte_buf *out)
{
	enum { ZSTD = 1 };
	/* perf gives each compressed record this much room to unpack into. */
	const uint32_t fields[] = { 0, ZSTD, recording->compression_level, 1, 8 * LARGEST_RECORD };
	if (recording->compression_level)
		buf_add(out, fields, sizeof(fields));
}

void feature_encode(const struct recording *recording, enum feature feature, byte_buf *out)
{
	if (string_member(feature)) {
		const char *text =
			*(char *const *)((const char *)recording + string_member(feature));
		if (text)
			add_string(out, text);
	}
	switch (feature) {
	case FEATURE_TRACING_DATA:
		buf_add(out, recording->tracing_data.at, recording->tracing_data.len);
		break;
	case FEATURE_BUILD_ID:
		add_build_ids(recording, out);
		break;
	case FEATURE_CPU_COUNT:
		buf_u32(out, recording->cpus_available);
		buf_u32(out, recording->cpus_online);
		break;
	case FEATURE_TOTAL_MEMORY:
		buf_u64(out, recording->memory_kib);
		break;
	case FEATURE_COMMAND_LINE:
		if (recording->command_line.len)
			buf_u32(out, (uint32_t)recording->command_line.len);
		vec_each(word, &recording->command_line)
			add_string(out, *word);
		break;
	case FEATURE_EVENT_DESC:
		add_event_names(recording, out);
		break;
	case FEATURE_GROUP_DESC:
		add_groups(recording, out);
		break;
	case FEATURE_SAMPLE_TIME:
		if (recording->sampled.end)
			buf_add(out, &recording->sampled, sizeof(recording->sampled));
		break;
	case FEATURE_CLOCK_ID:
		buf_u64(out, 1); /* the clock's resolution */
		break;
	case FEATURE_COMPRESSED:
		add_compression(recording, out);
		break;
	case FEATURE_CLOCK_DATA:
		buf_u32(out, 1); /* the section's version */
		buf_u32(out, CLOCK_MONOTONIC);
		buf_u64(out, recording->clock_wall_ns);
		buf_u64(out, recording->clock_sample_ns);
		break;
	default:
		break;
	}
}
