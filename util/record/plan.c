#include "record/plan.h"

#include <errno.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "unwind/arch.h"

enum {
	USUAL_FREQUENCY = 999,
	RAW_STACK_SIZE = 8192,
	/* As much as fits in a record beside the registers and the kernel's frames. */
	DEEP_STACK_SIZE = 62 * 1024,
	SHALLOW_STACK_SIZE = 32 * 1024,
};

struct plan {
	const struct record_options *options;
	const struct target *target;
	const struct access *access;
	note_vec *notes;
	const struct arch *arch;
	struct stack_options stacks;
	uint64_t frequency;
	bool fell_to_user;
};

static void choose_frequency(struct plan *plan)
{
	const uint64_t asked =
		plan->options->frequency ? plan->options->frequency : USUAL_FREQUENCY;
	plan->frequency = MIN(asked, plan->access->max_sample_rate);
	if (plan->frequency == asked || asked == UINT64_MAX || plan->options->period)
		return;
	note_add(plan->notes, "rate-capped",
		 "sampling at %" PRIu64 " Hz, not %" PRIu64
		 ", because that is kernel.perf_event_max_sample_rate",
		 plan->frequency, asked);
	note_hint(plan->notes,
		  "raise it with `sudo sysctl kernel.perf_event_max_sample_rate=%" PRIu64 "`",
		  asked);
}

static bool copies_stacks(const struct plan *plan)
{
	return plan->stacks.mode == STACKS_UNWIND || plan->stacks.mode == STACKS_RAW;
}

static void choose_stack_mode(struct plan *plan)
{
	struct utsname host;
	uname(&host);
	plan->arch = arch_of(host.machine, PERF_SAMPLE_REGS_ABI_64);
	plan->stacks = plan->options->stacks;
	if (plan->arch || !copies_stacks(plan))
		return;
	note_add(plan->notes, "frame-pointers",
		 "tprof unwinds only x86 and arm64, so on %s it follows frame pointers",
		 host.machine);
	plan->stacks = (struct stack_options){ STACKS_FRAME_POINTER, 0 };
}

/* Enough for the recorder to be kept waiting for about 60 ms. */
static size_t wanted_ring_size(const struct plan *plan)
{
	if (plan->options->ring_size)
		return plan->options->ring_size;
	const size_t sample_size = !copies_stacks(plan)		     ? KIB
				   : plan->stacks.size		     ? plan->stacks.size
				   : plan->stacks.mode == STACKS_RAW ? RAW_STACK_SIZE
								     : DEEP_STACK_SIZE;
	const bool is_irregular =
		plan->options->period || plan->options->events.len || plan->options->records_waits;
	const size_t most = MAX(4 * MIB, MIN(64 * MIB, 512 * MIB / (size_t)get_nprocs()));
	const size_t wanted = sample_size * plan->frequency / 16 * (is_irregular ? 4 : 1);
	return MIN(most, MAX(wanted, is_irregular ? 4 * MIB : 512 * KIB));
}

static void choose_stack_size(struct plan *plan, size_t ring_size)
{
	if (!copies_stacks(plan))
		return;
	const uint32_t usual = plan->stacks.mode == STACKS_RAW ? RAW_STACK_SIZE
			       : ring_size >= MIB	       ? DEEP_STACK_SIZE
							       : SHALLOW_STACK_SIZE;
	const uint32_t asked = (uint32_t)align_up(plan->stacks.size ? plan->stacks.size : usual, 8);
	plan->stacks.size = (uint32_t)MIN(asked, ring_size / 4);
	if (plan->stacks.size == asked)
		return;
	note_add(plan->notes, "small-buffers",
		 "copying only %u bytes of each stack, to suit buffers of %s", plan->stacks.size,
		 human_size(ring_size).text);
	note_hint(plan->notes, "%s",
		  plan->options->ring_size
			  ? "raise -m"
			  : "stop this user's other recorders, or raise `ulimit -l`");
}

static void set_rate(const struct plan *plan, struct perf_event_attr *attr)
{
	if (attr->sample_period) {
		if (attr->freq)
			attr->sample_freq = MIN(attr->sample_freq, plan->access->max_sample_rate);
		return;
	}
	/* As in perf, a tracepoint keeps every hit unless a rate is asked for. */
	attr->freq = !plan->options->period &&
		     (attr->type != PERF_TYPE_TRACEPOINT || plan->options->frequency);
	attr->sample_period = attr->freq ? plan->frequency : MAX(plan->options->period, 1);
}

static void set_stacks(const struct plan *plan, struct perf_event_attr *attr)
{
	if (plan->stacks.mode == STACKS_NONE)
		return;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (!copies_stacks(plan)) {
		attr->sample_max_stack = (uint16_t)plan->stacks.size;
		return;
	}
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = arch_sample_mask(plan->arch);
	attr->sample_stack_user = plan->stacks.size;
	attr->exclude_callchain_user = true;
}

static void configure(const struct plan *plan, event_spec_vec *specs, size_t index)
{
	struct event_spec *spec = &specs->at[index];
	struct perf_event_attr *attr = &spec->attr;
	const bool leads = spec->leader == index;
	set_rate(plan, attr);
	set_stacks(plan, attr);
	capture_prepare_attr(plan->target, attr);
	attr->sample_type |=
		PERF_SAMPLE_IP | (plan->options->samples_addresses ? PERF_SAMPLE_ADDR : 0);
	/* Asked for its period, a software event with a fixed one fires on every hit instead. */
	if (attr->freq || (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_period == 1))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	if (attr->type == PERF_TYPE_TRACEPOINT)
		attr->sample_type |= PERF_SAMPLE_RAW;
	/* With :S only the leader takes samples, and each carries the whole group's counts. */
	if (specs->at[spec->leader].attr.sample_type & PERF_SAMPLE_READ) {
		attr->read_format |= PERF_FORMAT_GROUP;
		attr->sample_type = specs->at[spec->leader].attr.sample_type;
		attr->inherit = specs->at[spec->leader].attr.inherit;
		if (!leads)
			attr->sample_period = attr->freq = 0;
	}
	attr->disabled = leads;
	attr->enable_on_exec =
		leads && target_is_command(plan->target) && plan->options->delay_ms == 0;
}

static struct error *settle(struct plan *plan, event_spec_vec *specs)
{
	for (size_t i = 0; i < specs->len; i++) {
		configure(plan, specs, i);
		TRY(opener_negotiate(&specs->at[i], plan->target, plan->access,
				     &plan->fell_to_user));
	}
	return NULL;
}

static struct error *parse_events(const struct record_options *options, event_spec_vec *specs)
{
	for (size_t i = 0; i < options->events.len; i++) {
		const size_t first = specs->len;
		TRY(event_specs_parse(options->events.at[i], PMU_FOLDER, specs));
		for (size_t added = first;
		     i + 1 == options->events.len && options->filter && added < specs->len; added++)
			specs->at[added].filter = must_strdup(options->filter);
	}
	return NULL;
}

static struct error *settle_usual_event(struct plan *plan, event_spec_vec *specs)
{
	TRY(event_specs_parse("cycles", PMU_FOLDER, specs));
	struct error *error = settle(plan, specs);
	if (!error || !means_unsupported(error->code))
		return error;
	error_free(error);
	event_specs_cleanup(specs);
	TRY(event_specs_parse("cpu-clock", PMU_FOLDER, specs));
	return settle(plan, specs);
}

/* A thread is always in the kernel when it leaves a CPU, so this cannot fall back to user code. */
static struct error *add_wait_event(struct plan *plan, event_spec_vec *specs)
{
	TRY(event_specs_parse("context-switches", PMU_FOLDER, specs));
	struct event_spec *spec = vec_last(specs);
	free(spec->name);
	spec->name = must_strdup(WAIT_EVENT_NAME);
	spec->picks_levels = true;
	spec->attr.context_switch = true;
	spec->attr.sample_period = 1;
	configure(plan, specs, specs->len - 1);
	struct error *error =
		opener_negotiate(spec, plan->target, plan->access, &plan->fell_to_user);
	if (error && error->code == EACCES && plan->access->paranoid > 1)
		error = error_hint(error, "run it with sudo, or allow it with `sudo sysctl "
					  "kernel.perf_event_paranoid=1`");
	return error ? error_context(error, "--off-cpu has to sample the kernel") : NULL;
}

struct error *plan_capture(const struct record_options *options, const struct target *target,
			   const struct access *access, struct recording *recording,
			   note_vec *notes, struct capture **result)
{
	struct plan plan = {
		.options = options, .target = target, .access = access, .notes = notes
	};
	AUTO(event_specs) event_spec_vec specs = { 0 };
	AUTO(capture) struct capture *capture = NULL;
	TRY(parse_events(options, &specs));
	choose_frequency(&plan);
	choose_stack_mode(&plan);
	TRY(capture_create(target, access, wanted_ring_size(&plan), &capture));
	if (capture_ring_size(capture) < options->ring_size) {
		note_add(notes, "small-buffers",
			 "using buffers of %s, the most that the limit on locked memory allows",
			 human_size(capture_ring_size(capture)).text);
		note_hint(notes, "raise `ulimit -l` or kernel.perf_event_mlock_kb");
	}
	choose_stack_size(&plan, capture_ring_size(capture));
	TRY(specs.len ? settle(&plan, &specs) : settle_usual_event(&plan, &specs));
	if (options->records_waits)
		TRY(add_wait_event(&plan, &specs));
	/* To unwind raw stacks, perf reads the tables through the mappings that hold them. */
	TRY(capture_open(capture, &specs,
			 plan.stacks.mode == STACKS_RAW ? FOLLOW_ALL_MAPPINGS : FOLLOW_CODE,
			 !options->control && !options->delay_ms, recording));
	if (plan.fell_to_user)
		note_add(notes, "user-only",
			 "recording user code only, because kernel.perf_event_paranoid is %d; sudo "
			 "adds the kernel",
			 access->paranoid);
	*result = TAKE(capture);
	return NULL;
}
