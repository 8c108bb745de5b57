"""Times whole processes, and prints Markdown tables."""

import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


@dataclass
class Cost:
    seconds: float
    megabytes: float


def run_measured(command: Command, limit: int = 600) -> tuple[str, float] | None:
    """Its output and its peak resident megabytes; None if it fails or takes over `limit` s."""
    with tempfile.NamedTemporaryFile("r") as usage:
        words = ["/usr/bin/time", "-f", "%M", "-o", usage.name, "timeout", str(limit), *command]
        done = subprocess.run(words, capture_output=True, text=True, errors="replace")
        return None if done.returncode else (done.stdout, int(usage.read()) * 1024 / 1e6)


def empty(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()


def time_process(command: Command, scratch: Path, runs: int) -> Cost:
    """The median of `runs`, after one that warms the cache. Each finds `scratch` empty."""
    empty(scratch)
    measured = run_measured(command)
    if not measured:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    seconds = []
    for _ in range(runs):
        empty(scratch)
        start = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        seconds.append(time.perf_counter() - start)
    return Cost(statistics.median(seconds), measured[1])


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.{1 if seconds < 0.1 else 0}f}"


def marked(text: str, is_met: bool) -> str:
    return text if is_met else f"**{text}**"


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_heading(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row("---", *["--:"] * (len(titles) - 1))
