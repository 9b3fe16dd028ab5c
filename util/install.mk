# Man pages, installing and packages.
prefix ?= /usr/local
PLUGINS := $(patsubst cmd/plugins/%,$(LIBEXEC)/%,$(wildcard cmd/plugins/*))
MAN_PAGES := $(patsubst Documentation/%.md,build/man/%.1,$(wildcard Documentation/tprof*.md))
ROOT = $(DESTDIR)$(prefix)
BASH_COMPLETION = $(ROOT)/share/bash-completion/completions/tprof
ZSH_COMPLETION = $(ROOT)/share/zsh/site-functions/_tprof
DEB_ROOT := build/deb/tprof

.PHONY: man install uninstall dist deb

$(LIBEXEC)/tprof-%: cmd/plugins/tprof-%
	@install -D $< $@

man: $(MAN_PAGES)

# A page's synopsis and options are the program's own help, so they cannot fall behind it.
build/man/%.1: Documentation/%.md $(PROGRAM)
	@mkdir -p $(@D)
	@{ sed -n '1s/^# /# NAME\n\n/p' $<; printf '\n# DESCRIPTION\n'; sed '1d; s/^## /# /' $<; printf '\n# OPTIONS\n\n'; \
		PATH=/nowhere TPROF_EXEC_PATH=/nowhere PERF_CONFIG=/dev/null ./$(PROGRAM) $(subst tprof,,$(subst tprof-,,$*)) -h | sed 's/^/    /'; } | \
		lowdown -s -tman --out-no-smarty -M title=$* -M section=1 -M source='tprof $(VERSION)' -M date= -o $@

install: all man
	install -D -t "$(ROOT)/bin" $(PROGRAM)
	install -D -t "$(ROOT)/libexec/tprof" $(AGENTS) $(PLUGINS)
	install -D -m 644 -t "$(ROOT)/share/man/man1" $(MAN_PAGES)
	install -D -m 644 -t "$(ROOT)/share/doc/tprof" perfconfig.example $(filter-out Documentation/tprof%,$(wildcard Documentation/*.md))
	install -D -m 644 util/cli/completion.bash "$(BASH_COMPLETION)"
	install -D -m 644 util/cli/completion.zsh "$(ZSH_COMPLETION)"

uninstall:
	rm -f "$(ROOT)/bin/tprof" "$(BASH_COMPLETION)" "$(ZSH_COMPLETION)" "$(ROOT)/libexec/tprof"/agent-* \
		$(PLUGINS:$(LIBEXEC)/%="$(ROOT)/libexec/tprof/%") $(MAN_PAGES:build/man/%="$(ROOT)/share/man/man1/%")
	rm -rf "$(ROOT)/share/doc/tprof"
	[ ! -d "$(ROOT)/libexec/tprof" ] || rmdir --ignore-fail-on-non-empty "$(ROOT)/libexec/tprof"

dist:
	@mkdir -p build
	git archive --prefix=tprof-$(VERSION)/ -o build/tprof-$(VERSION).tar.gz HEAD

# dpkg-shlibdeps cannot see the libraries that are loaded on first use.
LOADED_PACKAGES = $(foreach library,curl archive debuginfod jansson ncursesw capstone,$(shell \
	dpkg -S "*/$$(objdump -p "$$($(CC) -print-file-name=lib$(library).so | sed 's/ncursesw.so/&.6/')" | awk '/SONAME/ { print $$2 }')" | grep $(HOST_MACHINE) | head -1 | cut -d: -f1),)

deb: all man
	rm -rf build/deb && mkdir -p build/deb/debian $(DEB_ROOT)/DEBIAN && touch build/deb/debian/control
	$(MAKE) --no-print-directory install DESTDIR=$(DEB_ROOT) prefix=/usr ZSH_COMPLETION=$(DEB_ROOT)/usr/share/zsh/vendor-completions/_tprof
	strip $(DEB_ROOT)/usr/bin/tprof && gzip -9n $(DEB_ROOT)/usr/share/man/man1/*
	printf '%s\n' 'Package: tprof' 'Version: $(VERSION)' "Architecture: $$(dpkg --print-architecture)" \
		"Maintainer: $${DEBFULLNAME:-local build} <$${DEBEMAIL:-root@localhost}>" 'Section: devel' 'Priority: optional' \
		"Depends: $(LOADED_PACKAGES) $$(cd build/deb && dpkg-shlibdeps -O tprof/usr/bin/tprof | cut -d= -f2-)" 'Recommends: jq, less, man-db' \
		'Description: profiler suite that shares its files with perf' >$(DEB_ROOT)/DEBIAN/control
	dpkg-deb --root-owner-group -Zgzip --build $(DEB_ROOT) build
