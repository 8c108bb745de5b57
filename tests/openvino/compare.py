"""Usage: compare.py GRAPHSTEP MODEL...

Exports each model, and each pass's example, runs the IR in OpenVINO, and compares its outputs with
those of `graphstep run` on the same inputs.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import openvino as ov

TOLERANCE = 1e-4  # as a fraction of an output's largest magnitude


class Failure(Exception):
    """Why a model does not pass."""


def call(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise Failure(done.stderr.strip())
    return done.stdout


def difference(found: np.ndarray, wanted: np.ndarray) -> str | None:
    if (found.dtype, found.shape) != (wanted.dtype, wanted.shape):
        return f"is {found.dtype}{list(found.shape)}, not {wanted.dtype}{list(wanted.shape)}"
    allowed = 0.0
    if wanted.dtype.kind == "f":
        scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=1e-6)
        allowed = scale * max(TOLERANCE, 4 * float(np.finfo(wanted.dtype).eps))
    if np.allclose(found, wanted, rtol=0, atol=allowed, equal_nan=True):
        return None
    return f"is off by {np.abs(found.astype(float) - wanted).max():.3g}, allowed {allowed:.3g}"


def check(program: str, model: Path, scratch: Path) -> None:
    exported = scratch / "model.xml"
    call(program, "convert", model, "-o", exported)
    run = json.loads(call(program, "run", model, "-o", scratch / "arrays", "--json"))
    try:
        compiled = ov.Core().compile_model(exported, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
        results = compiled([np.load(entry["file"]) for entry in run["inputs"]])
    except RuntimeError as error:
        raise Failure(f"OpenVINO refuses it: {error}") from None
    faults = [
        f"{entry['name']} {fault}"
        for index, entry in enumerate(run["outputs"])
        if (fault := difference(results[index], np.load(entry["file"])))
    ]
    if faults:
        raise Failure("; ".join(faults))


def write_examples(program: str, folder: Path) -> list[Path]:
    paths = []
    for entry in json.loads(call(program, "passes", "--json"))["passes"]:
        paths.append(folder / f"{entry['name']}.gst")
        paths[-1].write_text(entry["example"])
    return paths


def main(program: str, *models: str) -> int:
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(model) for model in models] + write_examples(program, Path(folder))
        for path in paths:
            try:
                check(program, path, Path(tempfile.mkdtemp(dir=folder)))
            except Failure as failure:
                print(f"{path.name}: {failure}")
                failures += 1
    print(f"{len(paths) - failures} of {len(paths)} models agree with OpenVINO {ov.get_version()}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
