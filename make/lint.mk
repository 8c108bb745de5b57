# `make lint` checks format, includes, C, shell and Python. `make format` mends the format.
.PHONY: lint lint-format lint-shell lint-python format

C_FILES := $(call find,src passes ui tests scripts,*.[ch])
TIDY_STAMPS := $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))
SHELL_SCRIPTS := $(shell grep -rlE '^\#(!/bin/(ba)?sh| shellcheck shell)' .ci scripts tests)
PYTHON_SCRIPTS := $(call find,tests,*.py)
LINTERS := $(BUILD)/linters

lint: lint-format lint-shell lint-python $(TIDY_STAMPS)

format:
	@clang-format -i $(C_FILES)

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)
	scripts/check-includes

lint-shell:
	shellcheck $(SHELL_SCRIPTS)

lint-python: $(LINTERS)/ready
	$(LINTERS)/bin/ruff check --no-cache --line-length 100 --select E,F,W,B,I,UP $(PYTHON_SCRIPTS)
	$(LINTERS)/bin/mypy --strict --ignore-missing-imports --cache-dir=$(LINTERS)/cache \
		$(PYTHON_SCRIPTS)

$(LINTERS)/ready:
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet ruff==0.14.0 mypy==1.18.2
	@touch $@

# The object file is newer than every header that the source includes.
$(BUILD)/tidy/%.ok: $(BUILD)/%.o .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $*.c -- $(SOURCE_FLAGS) $(TEST_FLAGS) 2>$@.log || { cat $@.log; exit 1; }
	@touch $@
