# Kernels are plain loops that the compiler is to vectorise. Nothing reads floating-point flags.
$(BUILD)/src/ops/%.o: SOURCE_FLAGS += -ftree-vectorize -fno-trapping-math
