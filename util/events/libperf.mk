# Debian has no libperf package, so it is built from the kernel's source and linked statically.
# KERNEL_SOURCE is a kernel tree or a linux-source archive.

KERNEL_SOURCE ?= $(firstword $(sort $(wildcard /usr/src/linux-source-*.tar.*)))
LIBPERF_NAME := $(notdir $(abspath $(KERNEL_SOURCE)))
LIBPERF_OBJECT = build/libperf/$(LIBPERF_NAME)/$(notdir $(firstword $(CC))).o
KERNEL_ARCH = $(shell $(CC) -dumpmachine | sed 's/-.*//; s/x86_64\|i.86/x86/; s/aarch64/arm64/')

ifneq ($(wildcard $(KERNEL_SOURCE)/tools/lib/perf),)
KERNEL_TOOLS := $(KERNEL_SOURCE)/tools
else
KERNEL_TOOLS := build/libperf/$(LIBPERF_NAME)/tools
$(KERNEL_TOOLS)/lib/perf/core.c: | packages-present
	@echo "  UNPACK libperf from $(KERNEL_SOURCE)"
	@rm -rf $(KERNEL_TOOLS) $(KERNEL_TOOLS).part && mkdir -p $(KERNEL_TOOLS).part
	@tar -C $(KERNEL_TOOLS).part --strip-components=2 -xf $(KERNEL_SOURCE) --wildcards \
		--no-wildcards-match-slash '*/tools/lib' '*/tools/include' '*/tools/arch'
	@mv $(KERNEL_TOOLS).part $(KERNEL_TOOLS)
endif

LIBPERF_INCLUDES = $(addprefix -isystem $(KERNEL_TOOLS)/,lib/perf/include lib include \
	arch/$(KERNEL_ARCH)/include arch/$(KERNEL_ARCH)/include/uapi include/uapi)
LIBPERF_SOURCES := $(addprefix $(KERNEL_TOOLS)/lib/,zalloc.c \
	$(addprefix perf/,core.c cpumap.c threadmap.c evsel.c mmap.c xyarray.c lib.c))

$(LIBPERF_OBJECT): $(KERNEL_TOOLS)/lib/perf/core.c
	@mkdir -p $(@D)
	@echo "  CC libperf"
	@$(CC) -O2 -g -w -fPIC -D_GNU_SOURCE $(LIBPERF_INCLUDES) -r -nostdlib -o $@ $(LIBPERF_SOURCES)

$(BUILD)/util/events/libperf.o: $(KERNEL_TOOLS)/lib/perf/core.c
# Under ASan, newer headers would lay libperf's structs out differently from the library.
$(BUILD)/util/events/libperf.o: SANITIZE :=
$(BUILD)/util/events/libperf.o: CPPFLAGS += $(LIBPERF_INCLUDES)
