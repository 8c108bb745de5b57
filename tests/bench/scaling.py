"""Times each command on graphs of odd shapes, at one size and at ten times that.

Each cell is the larger graph's milliseconds, then how many times the smaller one's time and memory
that is. A ratio above 12 is in bold. usage: scaling.py PROGRAM [SMALL_MODEL LARGE_MODEL]
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from timing import Command, marked, milliseconds, print_heading, print_row, time_process

COMMANDS = "convert", "info", "show", "trace", "why", "diff", "verify"
Lines = Iterator[str]


def many_readers(count: int) -> Lines:
    yield "x = Parameter() : f32[4]\nshared = Identity(x)\nsum0 = Abs(x)"
    for i in range(1, count + 1):
        yield f"sum{i} = Maximum(sum{i - 1}, Add(shared, {i}))"
    yield f"y = Result(sum{count})"


def wide_concat(count: int) -> Lines:
    yield "x = Parameter() : f32[4]"
    for i in range(count):
        yield f"part{i} = Identity(Add(x, {i + 1}))"
    yield f"y = Result(Concat({', '.join(f'part{i}' for i in range(count))}, axis=0))"


def reductions(count: int) -> Lines:
    yield "r0 = Parameter() : f32[2,3,4]"
    for i in range(1, count + 1):
        yield f"r{i} = ReduceSum(r{i - 1}, [{i % 3}], keep_dims=true)"
    yield f"y = Result(r{count})"


def loops(count: int) -> Lines:
    """TensorFlow 1's frames, one after another."""
    yield "l0/out = Parameter() : f32[4]"
    for i in range(1, count + 1):
        for name, first, following in (
            (f"l{i}/i", "i32(0)", f"tf.AddV2(l{i}/i, l{i}/one)"),
            (f"l{i}/x", f"l{i - 1}/out", f"tf.Tanh(l{i}/x)"),
        ):
            yield f'{name}/enter = tf.Enter({first}, frame_name="l{i}", is_constant=false)'
            yield f"{name}/merge = tf.Merge({name}/enter, {name}/next) : ?, ?"
            yield f"{name}/switch = tf.Switch({name}/merge, l{i}/go) : ?, ?"
            yield f"{name} = tf.Identity({name}/switch:1)"
            yield f"{name}/next = tf.NextIteration({following})"
        for name, value in ("one", 1), ("limit", 3):
            yield f'l{i}/{name} = tf.Enter(i32({value}), frame_name="l{i}", is_constant=true)'
        yield f"l{i}/go = tf.LoopCond(tf.Less(l{i}/i/merge, l{i}/limit))"
        yield f"l{i}/out = tf.Exit(l{i}/x/switch)"
    yield f"y = Result(l{count}/out)"


SHAPES: list[tuple[str, Callable[[int], Lines], int]] = [
    ("50,000 readers", many_readers, 50_000),
    ("Concat of 10,000", wide_concat, 10_000),
    ("100,000 reductions", reductions, 100_000),
    ("1,000 loops", loops, 1_000),
]


def measure(program: str, command: str, models: list[Path], scratch: Path) -> str:
    costs = []
    for model in models:
        more: dict[str, Command] = {"convert": ["-o", scratch / "m.xml"], "diff": [model]}
        costs.append(time_process([program, command, model, *more.get(command, [])], scratch, 3))
    small, large = costs
    ratios = large.seconds / small.seconds, large.megabytes / small.megabytes
    both = ", ".join(marked(f"{ratio:.1f}", ratio <= 12) for ratio in ratios)
    return f"{milliseconds(large.seconds)} ({both})"


def main() -> None:
    program, *pair = sys.argv[1:]
    print_heading("graph", *COMMANDS)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        rows = [(Path(pair[1]).parent.name, list(map(Path, pair)))] if pair else []
        for title, write, count in SHAPES:
            models = [work / f"{write.__name__}-{size}.gst" for size in (count // 10, count)]
            for model, size in zip(models, (count // 10, count), strict=True):
                model.write_text("\n".join(write(size)) + "\n")
            rows.append((title, models))
        for title, models in rows:
            print_row(title, *(measure(program, name, models, work / "out") for name in COMMANDS))


if __name__ == "__main__":
    main()
