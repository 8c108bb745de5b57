# `make fuzz` runs each libFuzzer target under ASan and UBSan. Options: TARGETS='onnx text',
# DURATION=600 (seconds for each), and SEEDS=FOLDER, which is searched for more small models.
.PHONY: fuzz fuzzer

FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_CC ?= clang
FUZZ_FLAGS := -O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/fuzz/*.c))
TARGETS ?= onnx graphdef pbtxt savedmodel ir text rules npy ops
DURATION ?= 60

fuzz: fuzzer $(PROGRAM)
	@tests/fuzz/run $(FUZZ_BUILD) $(PROGRAM) $(DURATION) '$(SEEDS)' $(TARGETS)

fuzzer:
	@$(MAKE) BUILD=$(FUZZ_BUILD) CC='$(FUZZ_CC)' CFLAGS='$(FUZZ_FLAGS)' $(FUZZ_BUILD)/fuzzer

$(BUILD)/fuzzer: $(FUZZ_OBJECTS) $(OBJECTS)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(LINKED)

-include $(FUZZ_OBJECTS:.o=.d)
