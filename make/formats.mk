# The check that weights fit f16 reads every one of them.
$(BUILD)/src/formats/ir/compression.o: SOURCE_FLAGS += $(VECTORISE)
