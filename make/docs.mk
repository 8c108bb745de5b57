# `make docs` writes docs/ops.md from the code's tables, and `make test` fails while it is stale.
.PHONY: docs test-docs

OP_TABLES := $(BUILD)/tests/docs/op_tables

docs: $(OP_TABLES).md
	cp $< docs/ops.md

test: test-docs

test-docs: $(OP_TABLES).md
	@diff -u docs/ops.md $< || { echo "docs/ops.md is stale: run make docs"; exit 1; }

$(OP_TABLES).md: $(OP_TABLES)
	$< >$@

$(OP_TABLES): $(OP_TABLES).o $(OBJECTS)
	$(LINK) -o $@ $^ $(LINKED)

-include $(OP_TABLES).d
