# `make` builds build/graphstep. docs/development.md lists the other targets.

VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
MAKEFLAGS += --no-builtin-rules $(if $(filter 0,$(MAKELEVEL)),--jobs=$(shell nproc))

LIBRARIES := ncursesw libprotobuf-c libxml-2.0 jansson libxxhash
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -Wno-missing-field-initializers

# Expanded late, so that `make deps` can install the libraries first. OpenBLAS is not linked:
# it is loaded at the first matrix product, since starting it takes longer than most conversions.
library_flags = $(eval library_flags := $(patsubst -I%,-isystem %,\
	$(shell pkg-config --cflags $(LIBRARIES) openblas)))$(library_flags)
SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -DGRAPHSTEP_VERSION='"$(VERSION)"' -I. \
	-isystem $(BUILD)/generated $(library_flags) $(WARNINGS) $(CPPFLAGS)
TEST_FLAGS = -DGRAPHSTEP_PROGRAM='"$(PROGRAM)"'
COMPILE = $(CC) $(SOURCE_FLAGS) -pthread -fno-math-errno -ffp-contract=off $(CFLAGS) -MMD -MP
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS)
LINKED = $(shell pkg-config --libs $(LIBRARIES)) -lm -ldl

find = $(sort $(shell find $1 -name '$2'))
PROTOS := $(call find,src,*.proto)
GENERATED := $(PROTOS:%.proto=$(BUILD)/generated/%.pb-c.c)
SOURCES := $(filter-out ui/main.c,$(call find,src passes ui,*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(GENERATED:.c=.o)
SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(call find,tests/support,*.c))
TESTS := $(patsubst %.c,$(BUILD)/%,$(call find,tests,test_*.c))
PROGRAM := $(BUILD)/graphstep

# With `deps` among the goals, nothing is built before it is done.
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS))

.PHONY: all deps demo test clean
.SECONDARY:
ifneq ($(filter clean,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif
.DELETE_ON_ERROR:

all: $(PROGRAM)

deps:
	@scripts/install-packages

demo: $(PROGRAM)
	$(PROGRAM) examples/tour.gst

test: $(TESTS:=.run)

clean:
	rm -rf $(BUILD)

$(PROGRAM): $(BUILD)/ui/main.o $(OBJECTS)
	$(LINK) -o $@ $^ $(LINKED)

$(BUILD)/%.o: %.c | $(GENERATED) $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(COMPILE) $(if $(filter tests/%,$<),$(TEST_FLAGS)) -c -o $@ $<

$(BUILD)/generated/%.pb-c.c: %.proto | $(AFTER_DEPS)
	@mkdir -p $(@D)
	protoc-c --c_out=$(BUILD)/generated $<

$(BUILD)/generated/%.o: $(BUILD)/generated/%.c | $(GENERATED)
	$(COMPILE) -w -c -o $@ $<

$(TESTS): %: %.o $(SUPPORT) $(OBJECTS)
	$(LINK) -o $@ $^ $(LINKED) $(shell pkg-config --libs cmocka) -lutil

$(BUILD)/tests/graph/test_history: LINKED += -Wl,--wrap=edit_begin,--wrap=edit_commit

# `make build/tests/graph/test_history.run` runs one suite.
%.run: % $(PROGRAM)
	@$< >$<.log 2>&1; status=$$?; cat $<.log; exit $$status

-include $(wildcard make/*.mk)
-include $(OBJECTS:.o=.d) $(SUPPORT:.o=.d) $(TESTS:=.d) $(BUILD)/ui/main.d
