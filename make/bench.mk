# `make bench MODELS='FOLDER...'` times graphstep beside its peers on the models in those folders.
# `make bench-scaling` times every command on graphs of two sizes; PAIR='SMALL LARGE' adds models.
.PHONY: bench bench-scaling

PEERS := $(BUILD)/peers

bench: $(PROGRAM) $(BUILD)/tests/bench/keys $(PEERS)/ready
	$(if $(MODELS),,$(error give the folders of models, as in MODELS=~/models))
	$(PEERS)/bin/python -B tests/bench/models.py $(PROGRAM) $(BUILD)/tests/bench/keys $(MODELS)

bench-scaling: $(PROGRAM)
	python3 -B tests/bench/scaling.py $(PROGRAM) $(PAIR)

# OpenVINO comes without its dependencies, which leaves out its telemetry.
$(PEERS)/ready: tests/openvino/requirements.txt
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --no-deps --requirement $<
	$(@D)/bin/pip install --quiet onnxruntime onnxslim
	@touch $@
