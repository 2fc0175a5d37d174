"""How loading grows with the data: 100,000 small images, and a table of a million rows.

    python benchmarks/loading.py [--only csv parquet folder zip] [--scale 0.1]

Each source is loaded at a tenth of its size and in full, each time in a fresh process that has already
loaded a tiny one, so that start-up counts neither as time nor as memory. Exits with 1 if a target is missed.
Needs Linux or macOS.
"""

import argparse
import io
import json
import resource
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from pathlib import Path

SIZES = {"csv": 1_000_000, "parquet": 1_000_000, "folder": 100_000, "zip": 100_000}
MOST_TIME_RATIO = 12
MOST_MEMORY_RATIO = 3
TINY = 200


def write_table(path: Path, rows: int) -> None:
    """An id, eight numbers of which one has gaps, two categories and a label."""
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv, parquet

    rng = np.random.default_rng(0)
    columns = {"id": np.arange(rows)} | {f"reading_{c}": rng.normal(size=rows).round(4) for c in "abcdefg"}
    columns["weight"] = pa.array(rng.integers(0, 5000, rows), mask=rng.random(rows) < 0.05)
    columns["site"] = rng.choice(["north", "south", "east", "west"], rows)
    columns["shift"] = rng.choice(["day", "night"], rows)
    columns["label"] = rng.choice(["good", "worn", "broken"], rows)
    (csv.write_csv if path.suffix == ".csv" else parquet.write_table)(pa.table(columns), path)


def write_images(path: Path, count: int) -> None:
    """Grey PNGs of 28 x 28: the smaller the image, the harder the target for memory."""
    import numpy as np
    from PIL import Image

    encoded = []
    for pixels in np.random.default_rng(0).integers(0, 256, (499, 28, 28), np.uint8):
        buffer = io.BytesIO()
        Image.fromarray(pixels).save(buffer, "PNG")
        encoded.append(buffer.getvalue())
    files = ((f"class{index % 10}/{index:06}.png", encoded[index % len(encoded)]) for index in range(count))
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in files:
                archive.writestr(name, content)
        return
    for label in range(10):
        (path / f"class{label}").mkdir(parents=True)
    for name, content in files:
        (path / name).write_bytes(content)


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def measure(tiny: Path, path: Path) -> dict[str, float]:
    """Load on a thread, as the window does, and watch from this one."""
    from asymmetry.engine.core.cancel import CancelToken
    from asymmetry.engine.data.load import load_dataset
    from asymmetry.engine.data.spec import DataSpec

    class WatchedToken(CancelToken):
        last = longest = 0.0

        def check(self) -> None:
            now = time.perf_counter()
            self.longest, self.last = max(self.longest, now - (self.last or now)), now

    load_dataset(DataSpec(path=tiny))
    token, result = WatchedToken(), {}

    def load() -> None:
        wall, cpu = time.perf_counter(), time.thread_time()
        train = load_dataset(DataSpec(path=path), cancel=token).train
        token.check()
        result.update(wall=time.perf_counter() - wall, cpu=time.thread_time() - cpu)
        result.update(examples=len(train), arrays=train.x.nbytes + train.labels.nbytes)

    before, stall = peak_bytes(), 0.0
    worker = threading.Thread(target=load)
    worker.start()
    while worker.is_alive():
        start = time.perf_counter()
        time.sleep(0.02)
        stall = max(stall, time.perf_counter() - start - 0.02)
    return result | {"memory": peak_bytes() - before, "stall": stall, "cancel": token.longest}


def in_fresh_process(*arguments: object) -> str:
    """This process stays small: on Linux, a child's peak memory starts at its parent's."""
    command = [sys.executable, __file__, "--step", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def benchmark(form: str, size: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        paths = {count: Path(folder, f"{count}.{form}") for count in (TINY, size // 10, size)}
        for count, path in paths.items():
            in_fresh_process("write", path, count)
        small, full = (
            json.loads(in_fresh_process("load", paths[TINY], paths[n])) for n in (size // 10, size)
        )
    assert (small["examples"], full["examples"]) == (size // 10, size)
    time_ratio, memory_ratio = full["cpu"] / small["cpu"], full["memory"] / full["arrays"]
    met = time_ratio <= MOST_TIME_RATIO and memory_ratio <= MOST_MEMORY_RATIO
    print(
        f"{form:8} {size:>9,}  CPU {small['cpu']:.2f} -> {full['cpu']:.2f} s ({time_ratio:.1f}x)"
        f"  wall {small['wall']:.2f} -> {full['wall']:.2f} s ({full['wall'] / small['wall']:.1f}x)"
        f"  memory {full['memory'] / 1e6:.0f} MB for {full['arrays'] / 1e6:.0f} MB ({memory_ratio:.1f}x)"
        f"  longest wait: Cancel {full['cancel'] * 1000:.0f} ms, other thread {full['stall'] * 1000:.0f} ms"
        f"  {'met' if met else 'MISSED'}",
        flush=True,
    )
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=list(SIZES), default=list(SIZES))
    parser.add_argument("--scale", type=float, default=1.0, help="a share of the full sizes")
    parser.add_argument("--step", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step is None:
        met = [benchmark(form, round(SIZES[form] * options.scale)) for form in options.only]
        return 0 if all(met) else 1
    step, first, second = options.step
    if step == "load":
        print(json.dumps(measure(Path(first), Path(second))))
    else:
        (write_table if first.endswith((".csv", ".parquet")) else write_images)(Path(first), int(second))
    return 0


if __name__ == "__main__":
    sys.exit(main())
