# `make bench-keys MODEL=FILE` times the UI's keys on that model.
.PHONY: bench-keys

bench-keys: $(BUILD)/tests/bench/keys
	$< $(or $(MODEL),examples/tour.gst)

$(BUILD)/tests/bench/keys: $(BUILD)/tests/bench/keys.o $(OBJECTS)
	$(LINK) -o $@ $^ $(LINKED)

-include $(BUILD)/tests/bench/keys.d
