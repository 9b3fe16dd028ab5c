# The agents that --target puts on other machines: tprof itself, linked statically.
LIBEXEC := build/libexec
HOST_MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
ARM64_CC ?= aarch64-linux-gnu-gcc
ARM64_ROOT := build/arm64-root
AGENTS := $(LIBEXEC)/agent-$(HOST_MACHINE)
STATIC_LIBRARIES := -ldw -lelf -ltracefs -ltraceevent -liniparser -liberty -ldeflate -lzstd -llzma -lbz2 -lz -lm -pthread

$(LIBEXEC)/agent-$(HOST_MACHINE): $(COMMAND_OBJECTS) $(BUILD)/libtprof.a
	@mkdir -p $(@D)
	@echo "  LINK $@"
	@$(LINK) -static -s -Wl,--build-id,--gc-sections,--wrap=dlopen,--wrap=getpwuid -o $@ $^ $(STATIC_LIBRARIES)

ifneq ($(and $(filter-out aarch64,$(HOST_MACHINE)),$(shell command -v $(ARM64_CC)),$(wildcard $(ARM64_ROOT)/usr/lib/aarch64-linux-gnu/libdw.a)),)
AGENTS += $(LIBEXEC)/agent-aarch64
$(LIBEXEC)/agent-aarch64: $(LIBEXEC)/agent-$(HOST_MACHINE)
	@$(MAKE) --no-print-directory -o packages-present JOBS= CC=$(ARM64_CC) BUILD=build/arm64 \
		CFLAGS='-O2 -idirafter $(ARM64_ROOT)/usr/include/aarch64-linux-gnu' LDFLAGS=-L$(ARM64_ROOT)/usr/lib/aarch64-linux-gnu $@
endif
