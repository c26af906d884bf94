"""The server under load, and at rest: serve.py [SECONDS]. Needs tests/server and tests/sources on the module path."""

import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from brokers import running_broker
from live_sources import consume, replicate
from serving import Server, running_postgres
from soak import Outcome, deploy, soak, subscribe

LAG = "100 milliseconds"
TARGET_LAG_SECONDS = 0.15
MOST_GROWTH = 1.2
REST_SECONDS = 10


def share_of_core_at_rest(server: Server) -> float:
    time.sleep(3)
    before = server.cpu_seconds()
    time.sleep(REST_SECONDS)
    return float(server.cpu_seconds() - before) / REST_SECONDS


def fifths(values: list[float]) -> list[float]:
    size = len(values) // 5
    return [statistics.median(values[i * size : (i + 1) * size]) for i in range(5)]


def report(outcome: Outcome, seconds: int, rest: float) -> bool:
    percentiles = statistics.quantiles(outcome.lags, n=100)
    memory, file = fifths(outcome.megabytes), fifths(outcome.file_megabytes)
    print(f"\n| The server, {seconds} s | |\n|---|--:|")
    print(f"| Writes; reads | {outcome.writes}; {len(outcome.lags)} |")
    print(
        f"| Lag in seconds: median; 99th percentile; most | {percentiles[49]:.3f}; {percentiles[98]:.3f}; {max(outcome.lags):.3f} |"
    )
    print(
        f"| Lost rows; torn reads; tables that fail VERIFY | {outcome.lost_rows}; {outcome.torn_reads}; {len(outcome.unverified)} |"
    )
    print(f"| MiB in each fifth of the run | {'; '.join(f'{part:.0f}' for part in memory)} |")
    print(f"| MiB of file | {'; '.join(f'{part:.0f}' for part in file)} |")
    print(f"| Share of one core at rest | {rest:.1%} |")
    is_right = not (outcome.lost_rows or outcome.torn_reads or outcome.unverified)
    is_flat = all(sizes[4] < MOST_GROWTH * sizes[2] for sizes in (memory, file))
    return is_right and is_flat and percentiles[98] < TARGET_LAG_SECONDS


def main(seconds: int) -> bool:
    with (
        tempfile.TemporaryDirectory() as folder,
        running_postgres(wal_level="logical") as postgres,
        running_broker() as kafka,
    ):
        server = Server(Path(folder))
        others = [subscribe, deploy, partial(replicate, postgres), partial(consume, kafka)]
        try:
            return report(soak(server, seconds, LAG, others), seconds, share_of_core_at_rest(server))
        finally:
            server.stop()


if __name__ == "__main__":
    sys.exit(0 if main(int(sys.argv[1]) if sys.argv[1:] else 300) else 1)
