# `make test-openvino` exports the examples and fixtures, runs them in OpenVINO, and compares with
# `graphstep run`. It installs PyPI's openvino under the build folder, without its telemetry.
.PHONY: test-openvino

OPENVINO_ENVIRONMENT := $(BUILD)/openvino

test-openvino: $(PROGRAM) $(OPENVINO_ENVIRONMENT)/ready
	$(OPENVINO_ENVIRONMENT)/bin/python tests/openvino/compare.py $(PROGRAM) \
		$(call find,examples tests,*.gst)

$(OPENVINO_ENVIRONMENT)/ready: tests/openvino/requirements.txt
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --no-deps --requirement $<
	@touch $@
