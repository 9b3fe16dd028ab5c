#include "unwind/unwinder.h"

#include "base/parallel.h"

/* An address that is mapped, and its rule. */
struct position {
	uint64_t pc;
	const struct mapping *mapping;
	const struct rule *rule;
};

/* A return address that was met lately, which saves finding its mapping and then its rule. */
struct recent_caller {
	uint64_t pc, space_version;
	size_t mapping;
	const struct rule *rule;
};
enum { RECENT_CALLERS = 2048 };

struct rule_cache {
	struct recent_caller *recent;
	struct idmap by_place;
	VEC(const struct rule *) rules;
};

struct unwinder {
	const struct recording *recording;
	const struct machine *machine;
	pthread_mutex_t lock; /* for the book and the shared cache */
	struct rule_book book;
	struct rule_cache shared;
	size_t workers;
	struct rule_cache *own; /* one for each worker */
};

struct walk {
	struct unwinder *unwinder;
	struct rule_cache *cache;
	const struct arch *arch;
	const struct space *space;
	struct stack_copy stack;
	struct frame frame;
	struct position at;
	bool is_exact;	   /* `at` was interrupted, and is no return address */
	bool on_fp_chain;  /* the last step followed a frame pointer */
	bool restores_all; /* or only the essential registers, which is nearly always enough */
	enum stack_end end;
};

struct unwinder *unwinder_create(const struct recording *recording, const struct machine *machine,
				 struct code_source *source, size_t workers)
{
	struct unwinder *unwinder = NEW(struct unwinder);
	*unwinder = (struct unwinder){ .recording = recording,
				       .machine = machine,
				       .book = { .source = source },
				       .workers = workers,
				       .own = must_calloc(workers, sizeof(struct rule_cache)) };
	pthread_mutex_init(&unwinder->lock, NULL);
	return unwinder;
}

static void rule_cache_cleanup(struct rule_cache *cache)
{
	idmap_cleanup(&cache->by_place);
	vec_free(&cache->rules);
	free(cache->recent);
}

void unwinder_destroy(struct unwinder *unwinder)
{
	for (size_t i = 0; i < unwinder->workers; i++)
		rule_cache_cleanup(&unwinder->own[i]);
	rule_cache_cleanup(&unwinder->shared);
	rule_book_cleanup(&unwinder->book);
	free(unwinder->own);
	free(unwinder);
}

static const struct binary *binary_at(const struct walk *walk, const struct mapping *mapping)
{
	return walk->unwinder->machine->binaries.at[mapping->binary];
}

static const struct rule *find_rule(const struct walk *walk, const struct mapping *mapping,
				    uint64_t pc, bool is_exact)
{
	struct rule_cache *own = walk->cache, *shared = &walk->unwinder->shared;
	const uint64_t key =
		pair_of(mapping->binary, (uint32_t)walk->arch->elf_machine << 1 | is_exact);
	/* All generated code has the same rule. */
	const uint64_t place =
		binary_at(walk, mapping)->kind == BINARY_ANONYMOUS ? 0 : pc + mapping->bias;
	const uint32_t index = idmap_intern(&own->by_place, key, place, own->rules.len);
	if (index == own->rules.len) {
		HOLD(&walk->unwinder->lock);
		const uint32_t known =
			idmap_intern(&shared->by_place, key, place, shared->rules.len);
		if (known == shared->rules.len)
			vec_push(&shared->rules,
				 rule_derive(&walk->unwinder->book, walk->arch,
					     binary_at(walk, mapping), place, is_exact));
		vec_push(&own->rules, shared->rules.at[known]);
	}
	return own->rules.at[index];
}

static bool locate(const struct walk *walk, uint64_t pc, bool is_exact, struct position *position)
{
	/* Pointer authentication signs a return address in whatever bits the address space leaves
	 * free. */
	static const uint8_t address_bits[] = { 52, 48, 47, 42, 39 };
	const struct mapping *mapping =
		space_find_near(walk->space, walk->at.mapping, pc - !is_exact);
	for (size_t i = 0; !mapping && walk->arch->has_link_register && i < sizeof(address_bits);
	     i++) {
		pc &= (UINT64_C(1) << address_bits[i]) - 1;
		mapping = space_find(walk->space, pc - !is_exact);
	}
	if (mapping)
		*position =
			(struct position){ pc, mapping, find_rule(walk, mapping, pc, is_exact) };
	return mapping != NULL;
}

static inline bool locate_caller(const struct walk *walk, uint64_t pc, struct position *position)
{
	struct recent_caller *recent = &walk->cache->recent[(pc ^ pc >> 11) % RECENT_CALLERS];
	if (recent->pc == pc && recent->space_version == walk->space->version) {
		*position = (struct position){ pc, &walk->space->mappings.at[recent->mapping],
					       recent->rule };
		return true;
	}
	if (!locate(walk, pc, false, position))
		return false;
	*recent = (struct recent_caller){ position->pc, walk->space->version,
					  (size_t)(position->mapping - walk->space->mappings.at),
					  position->rule };
	return true;
}

/* Each step moves the walk to the caller and returns true, or says why it ends. */

static bool stop(struct walk *walk, enum stack_end end)
{
	walk->end = end;
	return false;
}

static bool stop_for_memory(struct walk *walk)
{
	return stop(walk, walk->stack.ran_out ? STACK_TOO_DEEP : STACK_UNREADABLE);
}

static bool find_cfa(struct walk *walk, const struct rule *rule, uint64_t *cfa)
{
	const struct frame *frame = &walk->frame;
	if (rule->cfa.expression)
		return expression_evaluate(*rule->cfa.expression, frame, 0, &walk->stack, cfa,
					   &(bool){ false });
	if (frame_knows(frame, rule->cfa.number)) {
		*cfa = frame->registers[rule->cfa.number] + (uint64_t)rule->cfa.offset;
		return true;
	}
	/* On arm64 a frame pointer does not reveal the stack pointer, but it does point at its own
	 * saved slot. */
	for (size_t i = 0; walk->on_fp_chain && i < rule->recipe_count; i++) {
		if (rule->recipes[i].number == walk->arch->fp && !rule->recipes[i].expression) {
			*cfa = frame->registers[walk->arch->fp] - (uint64_t)rule->recipes[i].offset;
			return true;
		}
	}
	return false;
}

static bool follow_recipe(struct walk *walk, const struct recipe *recipe, uint64_t cfa,
			  uint64_t *value)
{
	uint64_t address = cfa + (uint64_t)recipe->offset;
	bool is_value = false;
	if (recipe->expression && !expression_evaluate(*recipe->expression, &walk->frame, cfa,
						       &walk->stack, &address, &is_value))
		return false;
	if (is_value) {
		*value = address;
		return true;
	}
	/* In an epilogue, tables go on naming the slots that have been popped back into their
	 * registers. */
	if (walk->is_exact && address < walk->frame.registers[walk->arch->sp] &&
	    recipe->number != walk->arch->pc) {
		*value = walk->frame.registers[recipe->number];
		return frame_knows(&walk->frame, recipe->number);
	}
	return stack_load(&walk->stack, address, value);
}

static bool step_by_table(struct walk *walk)
{
	const struct rule *rule = walk->at.rule;
	const struct arch *arch = walk->arch;
	struct frame *frame = &walk->frame;
	uint64_t cfa, values[MOST_REGISTERS], recovered = 0;
	const size_t count = walk->restores_all ? rule->recipe_count : rule->essential_count;
	if (!find_cfa(walk, rule, &cfa))
		return stop_for_memory(walk);
	if (!rule->is_signal_frame && frame_knows(frame, arch->sp) &&
	    cfa < frame->registers[arch->sp] + !walk->is_exact)
		return stop(walk, STACK_UNREADABLE);
	for (size_t i = 0; i < count; i++) {
		const struct recipe *recipe = &rule->recipes[i];
		values[i] = 0;
		recovered |= (uint64_t)follow_recipe(walk, recipe, cfa, &values[i])
			     << recipe->number;
	}
	const uint64_t kept = arch->callee_saved | (uint64_t)arch->has_link_register
							   << arch->link_register;
	frame->known = (frame->known & kept & ~rule->replaced) | recovered;
	frame_set(frame, arch->sp, cfa);
	for (size_t i = 0; i < count; i++)
		frame->registers[rule->recipes[i].number] = values[i];
	if (!frame_knows(frame, rule->return_register))
		return stop_for_memory(walk);
	const uint64_t pc = frame->registers[rule->return_register];
	if (!rule->is_signal_frame)
		frame->known &= ~(UINT64_C(1) << rule->return_register);
	walk->is_exact = rule->is_signal_frame;
	walk->on_fp_chain = false;
	return (walk->is_exact ? locate(walk, pc, true, &walk->at)
			       : locate_caller(walk, pc, &walk->at)) ||
	       stop(walk, pc ? STACK_UNREADABLE : STACK_WHOLE);
}

enum evidence { REFUTED, POSSIBLE, CONFIRMED };

/* How well the code before `pc` shows that it called the current function. */
static enum evidence weigh_caller(const struct walk *walk, uint64_t pc, struct position *caller)
{
	const struct rule *callee = walk->at.rule;
	if (!locate_caller(walk, pc, caller))
		return REFUTED;
	const struct call_site *call = &caller->rule->call;
	if (call->kind == CALL_NONE)
		return caller->rule->is_signal_frame ? POSSIBLE : REFUTED;
	const bool is_same_binary = caller->mapping->binary == walk->at.mapping->binary;
	if (call->kind != CALL_DIRECT)
		return POSSIBLE;
	if (is_same_binary && callee->knows_function && call->target == callee->function_start)
		return CONFIRMED;
	if (callee->prologue.sets_frame_pointer)
		return POSSIBLE;
	/* It called a function with a table, which this is not: that function's frame would go
	 * missing. */
	HOLD(&walk->unwinder->lock);
	return rule_book_covers(&walk->unwinder->book, binary_at(walk, caller->mapping),
				call->target)
		       ? REFUTED
		       : POSSIBLE;
}

struct candidate {
	enum evidence evidence;
	struct position caller;
	struct frame frame;
};

static void try_frame_pointer(struct walk *walk, struct candidate *candidate)
{
	const struct arch *arch = walk->arch;
	const struct frame *frame = &walk->frame;
	const uint64_t fp = frame->registers[arch->fp];
	uint64_t saved_fp, pc;
	if (!frame_knows(frame, arch->fp) || fp % arch->word_size ||
	    fp < frame->registers[arch->sp] || fp - walk->stack.base > 1024 * MIB)
		return;
	if (!stack_load(&walk->stack, fp, &saved_fp) ||
	    !stack_load(&walk->stack, fp + arch->word_size, &pc))
		return;
	candidate->evidence = weigh_caller(walk, pc, &candidate->caller);
	frame_set(&candidate->frame, arch->fp, saved_fp);
	/* On arm64 this is only a lower bound. */
	candidate->frame.registers[arch->sp] = fp + 2 * (uint64_t)arch->word_size;
	candidate->frame.known |= (uint64_t)!arch->has_link_register << arch->sp;
}

/* Supposes that the function has built no frame, but may have pushed the frame pointer. */
static void try_entry_state(struct walk *walk, unsigned pushed, struct candidate *candidate)
{
	const struct arch *arch = walk->arch;
	const struct prologue *prologue = &walk->at.rule->prologue;
	const uint64_t slot = walk->frame.registers[arch->sp] + (uint64_t)pushed * arch->word_size;
	uint64_t pc = walk->frame.registers[arch->link_register], top = 0;
	candidate->frame = walk->frame;
	candidate->frame.known &= arch->callee_saved;
	if (arch->has_link_register) {
		candidate->frame.known |= (uint64_t)!prologue->moves_stack_pointer << arch->sp;
	} else {
		if (pushed && (!stack_load(&walk->stack, slot - arch->word_size, &top) ||
			       top != walk->frame.registers[arch->fp]))
			return;
		if (!stack_load(&walk->stack, slot, &pc))
			return;
		frame_set(&candidate->frame, arch->sp, slot + arch->word_size);
	}
	candidate->evidence = weigh_caller(walk, pc, &candidate->caller);
	/* Once the function has made room on the stack or called out, what lies there may be stale.
	 */
	const bool may_be_stale = arch->has_link_register ? prologue->spoils_link_register
							  : prologue->moves_stack_pointer;
	if (may_be_stale && (!prologue->sets_frame_pointer || candidate->evidence != CONFIRMED))
		candidate->evidence = REFUTED;
}

static bool step_by_inference(struct walk *walk)
{
	const struct rule *rule = walk->at.rule;
	const struct arch *arch = walk->arch;
	struct candidate best = { REFUTED };
	if (walk->on_fp_chain && walk->frame.registers[arch->fp] == 0)
		return stop(walk, STACK_WHOLE);
	if (!rule->knows_function || rule->prologue.sets_frame_pointer)
		try_frame_pointer(walk, &best);
	walk->on_fp_chain = best.evidence != REFUTED;
	for (unsigned pushed = 0; walk->is_exact && rule->knows_function &&
				  best.evidence != CONFIRMED && pushed <= !arch->has_link_register;
	     pushed++) {
		struct candidate other = { REFUTED };
		try_entry_state(walk, pushed, &other);
		if (other.evidence > best.evidence) {
			best = other;
			walk->on_fp_chain = arch->has_link_register;
		}
	}
	if (best.evidence == REFUTED)
		return stop(walk, walk->stack.ran_out ? STACK_TOO_DEEP : STACK_NO_RULE);
	walk->frame = best.frame;
	walk->at = best.caller;
	walk->is_exact = false;
	return true;
}

static bool step(struct walk *walk)
{
	walk->stack.ran_out = false;
	switch (walk->at.rule->kind) {
	case RULE_TABLE:
		return step_by_table(walk);
	case RULE_INFERRED:
		return step_by_inference(walk);
	case RULE_OUTERMOST:
		return stop(walk, STACK_WHOLE);
	case RULE_SWITCH:
		return stop(walk, STACK_SWITCHED);
	case RULE_NO_FILE:
		return stop(walk, STACK_NO_FILE);
	case RULE_NONE:
		break;
	}
	return stop(walk, STACK_NO_RULE);
}

static bool read_registers(struct walk *walk, const struct sample *sample)
{
	const uint64_t mask = sample->event->attr.sample_regs_user;
	struct cursor in = sample->registers;
	uint64_t sampled[64];
	for (uint64_t left = mask; left; left &= left - 1)
		sampled[__builtin_ctzll(left)] = cursor_u64(&in);

	for (unsigned number = 0; number < walk->arch->register_count; number++) {
		const uint64_t bit = UINT64_C(1) << walk->arch->sampled_as[number];
		if (mask & bit)
			frame_set(&walk->frame, number,
				  sampled[walk->arch->sampled_as[number]] &
					  UINT64_MAX >> (64 - 8 * walk->arch->word_size));
	}
	return frame_knows(&walk->frame, walk->arch->sp) &&
	       frame_knows(&walk->frame, walk->arch->pc);
}

static void add_callers(struct walk *walk, size_t limit, u64_vec *chain)
{
	while (step(walk) && (chain->len < limit || stop(walk, STACK_TOO_DEEP))) {
		vec_push(chain, walk->at.pc + (walk->is_exact || walk->at.rule->is_signal_frame));
		walk->frame.registers[walk->arch->pc] = walk->at.pc;
	}
}

/* The kernel throws the old program's memory away some time before it announces the new one. */
static bool is_in_exec(const struct walk *walk)
{
	HOLD(&walk->unwinder->lock);
	return rule_book_is_exec(&walk->unwinder->book, binary_at(walk, walk->at.mapping),
				 walk->at.rule->vaddr);
}

static enum stack_end add_user_frames(struct walk *walk, const struct sample *sample,
				      bool may_be_in_exec, size_t limit, u64_vec *chain)
{
	const bool in_user_code = misc_cpu_mode(sample->misc) == PERF_RECORD_MISC_USER;
	/* Kernel threads have no user frames, and neither has a thread that is past giving up its
	 * memory. */
	if (!in_user_code && (!sample->registers_abi || !sample->has_stack))
		return STACK_WHOLE;
	if (!walk->arch || !sample->registers_abi || sample->stack.swap ||
	    !read_registers(walk, sample)) {
		if (in_user_code)
			vec_append(chain, ((uint64_t[]){ PERF_CONTEXT_USER, sample->ip }), 2);
		return STACK_NO_RULE;
	}
	const uint64_t pc = walk->frame.registers[walk->arch->pc];
	walk->stack =
		(struct stack_copy){ sample->stack.at, walk->frame.registers[walk->arch->sp],
				     cursor_left(&sample->stack), walk->arch->word_size, false };
	const bool is_mapped = locate(walk, pc, true, &walk->at);
	if (may_be_in_exec && !in_user_code && (!is_mapped || !walk->stack.size))
		return STACK_WHOLE;
	if (!in_user_code && !walk->stack.size && walk->at.mapping && is_in_exec(walk))
		return STACK_WHOLE;
	vec_append(chain, ((uint64_t[]){ PERF_CONTEXT_USER, pc }), 2);
	if (!is_mapped)
		return STACK_UNREADABLE;
	const struct walk start = *walk;
	const size_t first_caller = chain->len;
	add_callers(walk, limit, chain);
	if (walk->end == STACK_UNREADABLE) {
		*walk = start;
		walk->restores_all = true;
		chain->len = first_caller;
		add_callers(walk, limit, chain);
	}
	/* A copy that is shorter than was asked for ended at a page that was not in memory. */
	const bool was_full = walk->stack.size + 2 * KIB >= sample->event->attr.sample_stack_user;
	return walk->end == STACK_TOO_DEEP && !was_full ? STACK_UNREADABLE : walk->end;
}

void unwind_sample(struct unwinder *unwinder, size_t worker, const struct sample *sample,
		   const struct space *space, bool may_be_in_exec, u64_vec *chain)
{
	const size_t limit = chain->len + sample_chain_room(sample);
	for (struct cursor in = sample->chain; cursor_left(&in);) {
		const uint64_t entry = cursor_u64(&in);
		if (entry == PERF_CONTEXT_USER || entry == CONTEXT_USER_DEFERRED)
			break;
		vec_push(chain, entry);
	}
	if (!cursor_left(&sample->chain) && misc_cpu_mode(sample->misc) == PERF_RECORD_MISC_KERNEL)
		vec_append(chain, ((uint64_t[]){ PERF_CONTEXT_KERNEL, sample->ip }), 2);
	if (!unwinder->own[worker].recent)
		unwinder->own[worker].recent =
			must_calloc(RECENT_CALLERS, sizeof(struct recent_caller));
	struct walk walk = { .unwinder = unwinder,
			     .cache = &unwinder->own[worker],
			     .space = space,
			     .is_exact = true,
			     .arch = arch_of(unwinder->recording->arch, sample->registers_abi) };
	for (unsigned markers = add_user_frames(&walk, sample, may_be_in_exec, limit, chain);
	     markers; markers--)
		vec_push(chain, PERF_CONTEXT_USER);
}
