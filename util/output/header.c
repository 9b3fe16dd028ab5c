/* Where, when and how a recording was made. */
#include <time.h>

#include "base/text.h"
#include "output/view.h"

static void add_line(byte_buf *out, const char *label, const char *value)
{
	if (!value || !*value)
		return;
	buf_printf(out, "# %-12s: ", label);
	buf_text(out, value);
	buf_char(out, '\n');
}

static void add_built_line(byte_buf *out, const char *label, byte_buf *value)
{
	add_line(out, label, buf_cstr(value));
	value->len = 0;
}

void write_header(const struct recording *recording, const struct time_range *sampled,
		  byte_buf *out)
{
	AUTO(vec) byte_buf value = { 0 };
	const time_t seconds = (time_t)((recording->clock_wall_ns ? recording->clock_wall_ns
								  : recording->ended_by_ns) /
					NS_PER_SEC);
	struct tm local;
	char date[64] = "";
	if (localtime_r(&seconds, &local))
		strftime(date, sizeof(date), "%F %T %z", &local);
	add_line(out, recording->clock_wall_ns ? "recorded at" : "written at", date);
	add_line(out, "hostname", recording->hostname);
	add_line(out, "os release", recording->os_release);
	add_line(out, "arch", recording->arch);
	add_line(out, "cpu", recording->cpu_desc);
	if (recording->cpus_online)
		buf_printf(&value, "%u online, %u in all", recording->cpus_online,
			   recording->cpus_available);
	add_built_line(out, "cpus", &value);
	add_line(out, "memory",
		 recording->memory_kib ? human_size(recording->memory_kib * KIB).text : NULL);
	add_line(out, "recorder", recording->version);
	vec_each(word, &recording->command_line) {
		buf_fill(&value, ' ', value.len > 0);
		buf_shell_word(&value, *word);
	}
	add_built_line(out, "cmdline", &value);
	vec_each(each, &recording->events) {
		const struct event *event = *each;
		buf_printf(&value, event->attr.freq ? "%s, %llu times a second" : "%s, every %llu",
			   event->name, event->attr.sample_period);
		if (event->leader != event->index)
			buf_printf(&value, ", in the group of %s",
				   recording->events.at[event->leader]->name);
		add_built_line(out, "event", &value);
	}
	sampled = sampled->end ? sampled : &recording->sampled;
	if (sampled->start <= sampled->end && sampled->end)
		buf_printf(&value, "%.6f to %.6f (%s)", (double)sampled->start / 1e9,
			   (double)sampled->end / 1e9,
			   human_time(sampled->end - sampled->start).text);
	add_built_line(out, "sample times", &value);
	buf_str(out, "#\n");
}
