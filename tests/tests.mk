# Tests, linters, fuzzers and benchmarks.

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
FUZZ_SECONDS ?= 60
variant = $(MAKE) --no-print-directory BUILD=build/$(1) PROGRAM=build/$(1)/tprof CFLAGS='-O1 -g'

.PHONY: test test-arm64 test-sanitized test-threads check lint format bench fuzz fuzzers replayers

$(BUILD)/tests/unit/%: $(BUILD)/tests/unit/%.o $(BUILD)/libtprof.a
	@$(LINK) -o $@ $^ -lcmocka $(LDLIBS)

# Each fuzzer also links without libFuzzer, to replay the inputs that once found faults.
$(BUILD)/tests/fuzz/%: $(BUILD)/tests/fuzz/%.o $(if $(FUZZING),,$(BUILD)/tests/fuzz/driver/replay.o) $(BUILD)/libtprof.a
	@$(LINK) $(if $(FUZZING),-fsanitize=fuzzer) -o $@ $^ $(LDLIBS)

$(BUILD)/tests/fuzz/system: private LDLIBS += -Wl,--wrap=open64,--wrap=openat64

.SECONDARY: $(UNIT_TESTS:=.o) $(FUZZERS:=.o) $(BUILD)/tests/fuzz/driver/replay.o
-include $(UNIT_TESTS:=.d) $(FUZZERS:=.d)

fuzzers: $(FUZZERS)

# A sanitized program cannot be linked statically, so those tests use the plain agents.
test: $(PROGRAM) $(UNIT_TESTS) $(FUZZERS) $(if $(SANITIZE),,all)
	@tests/run $(PROGRAM) $(BUILD) $(ONLY)

test-arm64: all
	@tests/arm64

test-sanitized: all
	+@$(call variant,sanitize) SANITIZE='$(SANITIZERS)' test

test-threads: all
	+@$(call variant,threads) SANITIZE=-fsanitize=thread test

check:
	@.ci/run

lint: $(LIBPERF_OBJECT)
	@tests/lint $(SOURCE_FLAGS) -- $(LIBPERF_INCLUDES)

format:
	@clang-format -i $$(git ls-files -co --exclude-standard '*.[ch]' '*.cc')
	@tests/web/node_modules/.bin/biome check --write --config-path=tests/web util/output/web/*.js util/output/web/*.css tests/web/*.mjs

fuzz: $(PROGRAM)
	+@$(call variant,fuzz) CC=clang FUZZING=1 SANITIZE='$(SANITIZERS) -fsanitize=fuzzer-no-link' fuzzers
	@tests/fuzz/run build/fuzz $(FUZZ_SECONDS) $(ONLY)

bench: all
	@python3 -B tests/bench/main.py $(PROGRAM) build/bench $(ONLY)
