"""Runs one peer on one model, and prints its times in seconds. Imports are not counted.

usage: peers.py openvino|onnxruntime|onnxslim MODEL FOLDER RUNS
       peers.py inference OURS.xml THEIRS.xml INPUTS.npz
"""

import shutil
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

Converter = Callable[[str, Path], None]


def load_openvino() -> Converter:
    import openvino

    def convert(model: str, folder: Path) -> None:
        openvino.save_model(openvino.convert_model(model), folder / "m.xml", compress_to_fp16=False)

    return convert


def load_onnxruntime() -> Converter:
    import onnxruntime

    def optimise(model: str, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        options.optimized_model_filepath = str(folder / "m.onnx")
        options.add_session_config_entry(
            "session.optimized_model_external_initializers_file_name", "m.data"
        )
        onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    return optimise


def load_onnxslim() -> Converter:
    import onnxslim

    def slim(model: str, folder: Path) -> None:
        onnxslim.slim(model, str(folder / "m.onnx"))

    return slim


def time_conversions(convert: Converter, model: str, folder: Path, runs: int) -> list[float]:
    """A slow peer gets fewer runs."""
    seconds: list[float] = []
    while len(seconds) < runs and sum(seconds) < 10:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        start = time.perf_counter()
        convert(model, folder)
        seconds.append(time.perf_counter() - start)
    return seconds


def time_inference(paths: list[str], data: str) -> list[float]:
    """The two take turns, so that a drift in the machine's speed hits both."""
    import numpy
    import openvino

    arrays = numpy.load(data)
    inputs = {name[3:]: arrays[name] for name in arrays.files if name.startswith("in/")}
    core = openvino.Core()
    settings = {"INFERENCE_PRECISION_HINT": "f32"}
    requests = [core.compile_model(path, "CPU", settings).create_infer_request() for path in paths]
    seconds: list[list[float]] = [[] for _ in paths]
    while len(seconds[0]) < 9 or sum(seconds[0]) < 1.5:
        for request, times in zip(requests, seconds, strict=True):
            start = time.perf_counter()
            request.infer(inputs)
            times.append(time.perf_counter() - start)
    return [statistics.median(times[2:]) for times in seconds]


def main() -> None:
    peer, *words = sys.argv[1:]
    if peer == "inference":
        print(*time_inference(words[:2], words[2]))
        return
    load = {"openvino": load_openvino, "onnxruntime": load_onnxruntime, "onnxslim": load_onnxslim}
    print(*time_conversions(load[peer](), words[0], Path(words[1]), int(words[2])))


if __name__ == "__main__":
    main()
