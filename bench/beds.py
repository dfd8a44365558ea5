"""The servers of a benchmark, and the consumers that run against them."""

import multiprocessing
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import redis
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

import common
import stream_peer
from common import THESIS

BROKERS = "127.0.0.1:9092"
SERVICES = common.ROOT / "scripts" / "services"
DRIVE = common.CACHE / "drive"
BATCH = 10_000
CORES = os.cpu_count() or 1
HEADLINE = replace(THESIS, games=5000)

# A running consumer gives the time at which it had its partitions, and a function that tells how much it has counted.
Running = tuple[float, Callable[[], int]]


def free_port() -> int:
    """Return a loopback port that nothing listens on."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def until(done: Callable[[], object], pause: float = 0.02) -> None:
    """Wait for something, for ten minutes at most."""
    deadline = time.monotonic() + 600
    while time.monotonic() < deadline:
        with suppress(OSError, redis.ConnectionError):
            if done():
                return
        time.sleep(pause)
    sys.exit("gave up waiting")


@contextmanager
def background(command: Sequence[str | Path], stderr: int | None = None) -> Iterator[subprocess.Popen[bytes]]:
    """Run a program for the length of a block."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=stderr) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def redis_server(*settings: str) -> Iterator[int]:
    """Run a Redis of our own that keeps nothing on disk, and give its port."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        basics = ["--port", str(port), "--bind", "127.0.0.1", "--dir", folder, "--save", ""]
        with background([SERVICES, "redis", *basics, *settings]):
            until(redis.Redis(port=port).ping)
            yield port


@contextmanager
def redis_cluster() -> Iterator[int]:
    """Run a Cluster of three masters, and give the port of one."""
    with ExitStack() as stack:
        buses = [free_port() for _ in range(3)]
        ports = [stack.enter_context(redis_server("--cluster-enabled", "yes", "--cluster-port", str(b))) for b in buses]
        nodes = [redis.Redis(port=port) for port in ports]
        for i, node in enumerate(nodes):
            node.execute_command("CLUSTER", "ADDSLOTSRANGE", 16384 * i // 3, 16384 * (i + 1) // 3 - 1)  # type: ignore[no-untyped-call]
            node.execute_command("CLUSTER", "MEET", "127.0.0.1", ports[0], buses[0])  # type: ignore[no-untyped-call]
        until(lambda: all("cluster_state:ok" in str(n.execute_command("CLUSTER", "INFO")) for n in nodes))  # type: ignore[no-untyped-call]
        yield ports[0]


def redis_cpu(port: int) -> float:
    """Return the processor seconds that a Redis has used."""
    info: Any = redis.Redis(port=port).info("cpu")
    return float(info["used_cpu_sys"] + info["used_cpu_user"])


@contextmanager
def topic(partitions: int) -> Iterator[str]:
    """Create a topic for the length of a block."""
    name, admin = f"bench-{uuid.uuid4().hex[:8]}", AdminClient({"bootstrap.servers": BROKERS})
    admin.create_topics([NewTopic(name, partitions, 1)])[name].result()
    until(lambda: all(p.leader >= 0 for p in admin.list_topics(name).topics[name].partitions.values()))
    try:
        yield name
    finally:
        admin.delete_topics([name])[name].result()


@dataclass(frozen=True)
class Bed:
    """A Redis with a platform in it, and the programs that run against it."""

    port: int
    cluster: bool = False
    consumer: Path = field(default_factory=lambda: common.program("consumer"))
    namespace: str = field(default_factory=lambda: f"bench-{uuid.uuid4().hex[:8]}")
    listen: str = field(default_factory=lambda: f"127.0.0.1:{free_port()}")
    platform: common.Platform = THESIS

    @property
    def peer_state(self) -> Path:
        """Return the peer's factors and histories, which are made once."""
        path = self.platform.history().with_suffix(".peer.npz")
        if not path.exists():
            stream_peer.train(self.platform.history(), path)
        return path

    @property
    def url(self) -> str:
        """Name the Redis."""
        return f"redis://127.0.0.1:{self.port}"

    def metric(self, name: str) -> float:
        """Read one of the running consumer's metrics."""
        with urllib.request.urlopen(f"http://{self.listen}/metrics") as page:
            return float(re.findall(rf"\n{name} (\S+)", page.read().decode())[0])

    def load(self) -> Bed:
        """Import the platform, and retrain with no flags, using the programs beside the consumer."""
        foldin, retrain = self.consumer.with_name("foldin"), self.consumer.with_name("retrain")
        env = {"FOLDIN_REDIS": self.url, "FOLDIN_NAMESPACE": self.namespace}
        common.run([foldin, "import", "games", self.platform.catalogue()], env)
        common.run([foldin, "import", "history", self.platform.history()], env)
        common.run([retrain], env)
        return self

    def switch_to(self, name: str) -> None:
        """Have a namespace that remembers another topic read this one. The first release remembers none."""
        flags = [f"--redis={self.url}", f"--namespace={self.namespace}"]
        shown = subprocess.run(
            [common.program(), "source", "show", *flags], check=False, capture_output=True, text=True
        )
        if shown.returncode == 0 and name not in shown.stdout.split():
            common.run([common.program(), "source", "set", f"--topic={name}", "--start-at=oldest", *flags])

    @contextmanager
    def foldin(self, name: str, switch: bool = True) -> Iterator[Running]:
        """Run the consumer with its defaults."""
        if switch:
            self.switch_to(name)
        flags = [f"--topic={name}", f"--redis={self.url}", f"--namespace={self.namespace}", f"--listen={self.listen}"]

        with background([self.consumer, *flags], stderr=subprocess.PIPE) as process:
            if not any(b"joined the consumer group" in line for line in process.stderr or ()):
                sys.exit("the consumer did not start")
            yield time.perf_counter(), lambda: int(self.metric("foldin_events_total"))

    @contextmanager
    def peer(self, name: str, partitions: int, processes: int, batch: int = BATCH) -> Iterator[Running]:
        """Run the peer, with the partitions and the cores shared among its processes."""
        context = multiprocessing.get_context("spawn")
        ready, counted = context.Barrier(processes + 1), context.Value("q", 0)
        workers = []
        for i in range(processes):
            own = list(range(i, partitions, processes))
            settings = stream_peer.Settings(
                self.peer_state, BROKERS, name, own, self.url, self.cluster, batch, CORES // processes
            )
            workers.append(context.Process(target=stream_peer.consume, args=(settings, ready, counted), daemon=True))
            workers[-1].start()
        try:
            ready.wait(300)
            yield time.perf_counter(), lambda: int(counted.get_obj().value)
        finally:
            for worker in workers:
                worker.kill()
                worker.join()


def build_drive() -> None:
    """Build the program that makes the load."""
    subprocess.run(["go", "build", "-o", DRIVE, "./bench/drive"], cwd=common.ROOT, check=True)
