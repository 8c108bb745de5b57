# `make install` and `make uninstall` follow PREFIX and DESTDIR. `make dist` packs the sources.
.PHONY: install uninstall dist

PREFIX ?= /usr/local
ROOT = $(DESTDIR)$(PREFIX)
MANUAL := $(BUILD)/graphstep.1
DISTRIBUTED := Makefile README.md CHANGELOG.md .ci .clang-format .clang-tidy .gitignore \
	docs examples lessons make passes scripts src tests ui

install: $(PROGRAM) $(MANUAL)
	install -D $(PROGRAM) '$(ROOT)/bin/graphstep'
	install -D -m 644 $(MANUAL) '$(ROOT)/share/man/man1/graphstep.1'
	install -D -m 644 scripts/graphstep.bash '$(ROOT)/share/bash-completion/completions/graphstep'
	install -D -m 644 -t '$(ROOT)/share/doc/graphstep' README.md CHANGELOG.md
	install -D -m 644 -t '$(ROOT)/share/doc/graphstep/docs' docs/*.md
	install -D -m 644 -t '$(ROOT)/share/doc/graphstep/examples' examples/*

uninstall:
	rm -f '$(ROOT)/bin/graphstep' '$(ROOT)/share/man/man1/graphstep.1' \
		'$(ROOT)/share/bash-completion/completions/graphstep'
	rm -rf '$(ROOT)/share/doc/graphstep'

dist:
	@mkdir -p $(BUILD)
	tar --create --gzip --file $(BUILD)/graphstep-$(VERSION).tar.gz --sort=name --owner=0 \
		--group=0 --exclude=__pycache__ --transform='s,^,graphstep-$(VERSION)/,' $(DISTRIBUTED)

$(MANUAL): $(BUILD)/scripts/manual
	$< >$@

$(BUILD)/scripts/manual: $(BUILD)/scripts/manual.o $(OBJECTS)
	$(LINK) -o $@ $^ $(LINKED)

-include $(BUILD)/scripts/manual.d
