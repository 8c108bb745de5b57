"""Times graphstep beside its peers on each model below a folder. A missed target is in bold."""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from timing import (
    Cost,
    marked,
    milliseconds,
    print_heading,
    print_row,
    run_measured,
    time_process,
)

PEERS = [sys.executable, str(Path(__file__).with_name("peers.py"))]
OTHER_PEERS_LIMIT = 60  # seconds
LARGEST_RUN = 30e6  # bytes of XML; OpenVINO takes minutes to load more


def find_models(folders: list[Path]) -> list[Path]:
    patterns = "*.onnx", "*.pb"
    return [path for top in folders for pattern in patterns for path in sorted(top.rglob(pattern))]


def files_of(model: Path) -> list[Path]:
    """The model, and the external weights beside it."""
    return [model, *(path for path in model.parent.iterdir() if path.suffix in (".data", ".bin"))]


def name_of(model: Path) -> str:
    name = model.parent.name if model.stem == "model" else model.stem
    return name + (" (TF)" if model.suffix == ".pb" else "")


def time_peer(peer: str, model: Path, scratch: Path, runs: int, limit: int) -> Cost | None:
    measured = run_measured([*PEERS, peer, model, scratch, str(runs)], limit)
    if not measured:
        return None
    return Cost(statistics.median(map(float, measured[0].splitlines()[-1].split())), measured[1])


def time_other_peer(peer: str, model: Path, scratch: Path, options: argparse.Namespace) -> str:
    if model.suffix != ".onnx" or options.openvino_only:
        return ""
    cost = time_peer(peer, model, scratch, 1, OTHER_PEERS_LIMIT)
    return milliseconds(cost.seconds) if cost else "none"


def compare_inference(model: Path, ours: Path, theirs: Path) -> str:
    data = model.with_name("run0.npz")
    if not data.exists() or ours.stat().st_size > LARGEST_RUN:
        return ""
    measured = run_measured([*PEERS, "inference", ours, theirs, data])
    if not measured:
        return "none"
    own, other = map(float, measured[0].split())
    return marked(f"{own / other:.2f}", own <= 1.05 * other)


def measure(model: Path, work: Path, options: argparse.Namespace) -> list[str]:
    """Prints the model's row of the first table, and returns that of the second."""
    program, runs = options.program, options.runs
    ours, theirs, scratch = work / "ours", work / "theirs", work / "scratch"
    floor = time_process(["cp", *files_of(model), scratch], scratch, runs)
    own = time_process([program, "convert", model, "-o", ours / "m.xml"], ours, runs)
    peer = time_peer("openvino", model, theirs, runs, 600)
    if not peer:
        raise SystemExit(f"OpenVINO cannot convert {model}")
    target = max(peer.seconds / 10, 2 * floor.seconds)
    print_row(
        name_of(model),
        marked(milliseconds(own.seconds), own.seconds <= target),
        milliseconds(target),
        milliseconds(floor.seconds),
        milliseconds(peer.seconds),
        time_other_peer("onnxruntime", model, scratch, options),
        time_other_peer("onnxslim", model, scratch, options),
        marked(f"{own.megabytes:,.0f}", own.megabytes <= peer.megabytes / 2),
        f"{peer.megabytes:,.0f}",
    )
    screen = time_process([options.keys, "--first-screen", model], scratch, runs)
    why = time_process([program, "why", model], scratch, runs)
    return [
        name_of(model),
        marked(milliseconds(screen.seconds), screen.seconds <= peer.seconds / 20),
        milliseconds(peer.seconds / 20),
        marked(f"{why.seconds / screen.seconds:.1f}", why.seconds <= 3 * screen.seconds),
        compare_inference(model, ours / "m.xml", theirs / "m.xml"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("keys", help="the benchmark of the UI")
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--openvino-only", action="store_true", help="skip the two slower peers")
    options = parser.parse_args()
    print_heading(
        "model", "convert, ms", "target", "cp", "OpenVINO", "ONNX Runtime", "onnxslim",
        "graphstep, MB", "OpenVINO, MB",
    )  # fmt: skip
    with tempfile.TemporaryDirectory() as work:
        rows = [measure(model, Path(work), options) for model in find_models(options.folders)]
    print_heading("model", "first screen, ms", "target", "why / first screen", "inference / ovc's")
    for row in rows:
        print_row(*row)


if __name__ == "__main__":
    main()
