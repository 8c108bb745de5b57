# Kernels are plain loops that the compiler is to vectorise. Nothing reads floating-point flags.
VECTORISE := -ftree-vectorize -fno-trapping-math
$(BUILD)/src/ops/%.o: SOURCE_FLAGS += $(VECTORISE)
$(BUILD)/src/graph/element.o $(BUILD)/src/inspect/compare.o: SOURCE_FLAGS += $(VECTORISE)
