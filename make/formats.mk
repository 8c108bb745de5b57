# The check that weights fit f16 reads every one of them.
$(BUILD)/src/formats/ir/compression.o: CPPFLAGS += -ftree-vectorize -fno-trapping-math
