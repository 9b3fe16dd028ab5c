# make            builds ./tprof
# make deps       installs the Debian packages that building and testing need
# make demo       records a real program and prints its profile
# make test       runs the tests; `make check` adds the linters and sanitizers
# make bench      measures tprof beside perf
# make install    installs it under prefix and DESTDIR; there are also uninstall, dist and deb

VERSION := 0.1.0
BUILD ?= build/release
PROGRAM ?= tprof

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	-Wundef -Wwrite-strings -Wcast-qual -Wconversion -Wno-sign-conversion \
	-Wno-missing-field-initializers $(if $(WERROR),-Werror)
LIBRARIES := libdw libelf libtraceevent libtracefs libzstd liblzma libdeflate
SOURCE_FLAGS = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DTPROF_VERSION='"$(VERSION)"' \
	-iquote . -iquote util -isystem /usr/include/iniparser $(LIBRARY_INCLUDES)
LIBRARY_INCLUDES := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $(LIBRARIES) 2>/dev/null))
LDLIBS := $(shell pkg-config --libs $(LIBRARIES) 2>/dev/null) -liniparser -liberty -lm -pthread
# Loading these would be a tenth of the shortest commands. Set it empty to use the shared ones.
BUILT_IN_LIBRARIES ?= $(if $(SANITIZE),,-ltracefs -ltraceevent -liniparser -ldeflate)
COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(SANITIZE) -MMD -MP
LINK = $(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -Wl,--as-needed

# Goals that are named together run in turn, since `deps` brings what the others need.
JOBS := $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
ifneq ($(and $(filter deps clean,$(MAKECMDGOALS)),$(word 2,$(MAKECMDGOALS))),)
.PHONY: $(MAKECMDGOALS) in-turn
$(MAKECMDGOALS): in-turn ; @:
in-turn:
	@for goal in $(MAKECMDGOALS); do $(MAKE) --no-print-directory $$goal || exit; done
else
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += $(JOBS)
else ifeq ($(findstring jobserver,$(MAKEFLAGS)),)
MAKEFLAGS += $(JOBS)
endif

LIBRARY_SOURCES := $(wildcard util/*/*.c config/*.c)
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/%.o)
COMMAND_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard cmd/*.c))

.PHONY: all deps demo clean packages-present
.DELETE_ON_ERROR:
all: $(PROGRAM)

include util/events/libperf.mk
include util/remote/agents.mk
include util/install.mk
all: $(AGENTS) $(PLUGINS)
include tests/tests.mk

$(PROGRAM): $(COMMAND_OBJECTS) $(BUILD)/libtprof.a
	@echo "  LINK $@"
	@$(LINK) -o $@ $^ -Wl,-Bstatic $(BUILT_IN_LIBRARIES) -Wl,-Bdynamic $(LDLIBS)

$(BUILD)/libtprof.a: $(LIBRARY_OBJECTS) $(LIBPERF_OBJECT)
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/util/output/page.o: $(wildcard util/output/web/*)

$(BUILD)/%.o: %.c Makefile | packages-present
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(COMPILE) -c -o $@ $<

packages-present:
	@CC='$(CC)' KERNEL_SOURCE='$(KERNEL_SOURCE)' util/packages.sh check

deps:
	@util/packages.sh install

demo: $(PROGRAM)
	./$(PROGRAM) record -o build/demo.data -- $(CC) $(SOURCE_FLAGS) -O2 -S -o /dev/null util/profile/stacks.c
	./$(PROGRAM) report -i build/demo.data --stdio --children --percent-limit 5

clean:
	rm -rf build $(PROGRAM)

-include $(LIBRARY_OBJECTS:.o=.d) $(COMMAND_OBJECTS:.o=.d)
endif
