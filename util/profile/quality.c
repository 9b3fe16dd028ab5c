#include "profile/quality.h"

#include "base/buf.h"

void note_lost_samples(note_vec *notes, uint64_t lost, uint64_t kept, bool overflowed)
{
	if (!lost)
		return;
	/* A ring that stays full to the end never says so, and the kernel drops some by itself. */
	note_add(notes, "lost-samples", "%s sample%s lost (%.1f%%)%s", human_count(lost).text,
		 lost == 1 ? " was" : "s were", percent_of(lost, lost + kept),
		 overflowed ? " because the recorder fell behind" : " in the kernel");
	if (overflowed || lost > kept / 20)
		note_hint(notes, "record less often (-F), with larger buffers (-m 16M) or with "
				 "--call-graph fp");
}

void note_throttling(note_vec *notes, uint64_t times)
{
	if (!times)
		return;
	note_add(notes, "throttled",
		 "the kernel held sampling back %s time%s, because it passed "
		 "kernel.perf_event_max_sample_rate",
		 human_count(times).text, plural(times));
	note_hint(notes, "record less often, with -F or -c");
}

void note_cut_stacks(note_vec *notes, double percent, const char *binary, enum stack_end end,
		     const struct error *missing_file)
{
	static const struct {
		const char *cause, *remedy;
	} explanations[] = {
		[STACK_NO_RULE] = { "that code has neither unwind tables nor frame pointers",
				    "build it with -fasynchronous-unwind-tables or "
				    "-fno-omit-frame-pointer" },
		[STACK_TOO_DEEP] = { "they are deeper than the part of the stack that was copied",
				     "`tprof record` copies up to 62 KB, near the kernel's limit; "
				     "for more, build with frame pointers and use --call-graph "
				     "fp" },
		[STACK_UNREADABLE] = { "the kernel could not copy the rest of the stack, or it "
				       "holds no return address",
				       NULL },
		[STACK_NO_FILE] = { "the recorder could not read that binary",
				    "keep it in place, and readable, for as long as the recording "
				    "lasts" },
		[STACK_SWITCHED] = { "the runtime moved to another stack there, and only one is "
				     "copied",
				     "--call-graph fp follows Go from one stack to the other" },
		[STACK_WALKED] = { "the recorder could not follow them further, usually for want "
				   "of frame pointers",
				   "a plain `tprof record` needs no frame pointers" },
	};
	const char *remedy = missing_file ? missing_file->hint : explanations[end].remedy;
	note_add(notes, "truncated-stacks", "%.1f%% of the profile has stacks cut short in %s: %s",
		 percent, binary, missing_file ? missing_file->message : explanations[end].cause);
	if (remedy)
		note_hint(notes, "%s", remedy);
}
