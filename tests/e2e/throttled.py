"""Checks the prediction of a round's time against real runs: `./dev bench network`.

The hosts are network namespaces, whose links are so slow that the cores they share do not matter.
"""

import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from harness import Service, command_line, write_csv
from network import address_of, hosts, on_host, stand_in_for_ssh
from round_model import Network, Round

BITS_A_SECOND = 100_000_000
# What Ethernet and TCP leave of a frame.
PAYLOAD = 1448 / 1514
COMPONENTS, LABELS, ROUNDS = 50, 20_000, 3


def throttle(host, link):
    limit = ["tbf", "rate", str(BITS_A_SECOND), "burst", "32kb", "limit", "8mb"]
    subprocess.run([*on_host(host), "tc", "qdisc", "add", "dev", link, "root", *limit], check=True)


@pytest.mark.parametrize("ranks", [2, 4, 8, 16])
def test_a_round_takes_about_what_is_predicted(monkeypatch, ranks):
    data = write_csv(c=[f"c{k}" for k in np.arange(65_536) % LABELS])
    agent = stand_in_for_ssh(monkeypatch)
    numbers = range(1, ranks + 1)
    Path("hosts").write_text("".join(f"{address_of(host)} slots=1\n" for host in numbers))
    flags = ["--hostfile", "hosts", "--ephemeral", "--threads", 1, "--metrics-listen", "off"]
    words = command_line("serve", *flags, "--listen", "unix:socket")
    fit = ["@d", "--model", f"mixture({COMPONENTS}, categorical(c))", "--restarts", 1]
    fit += ["--tolerance", 0, "--no-acceleration", "--init", "random-responsibilities"]
    fit += ["--max-iterations"]
    with hosts(ranks), Service([agent, address_of(1), "exec", *words], "service.log") as service:
        service.run("load", data, "--name", "d")
        for host in numbers:
            throttle(host, "eth0")
            throttle(0, f"port{host}")

        def seconds_for(iterations):
            start = time.perf_counter()
            service.run("fit", *fit, iterations)
            return time.perf_counter() - start

        measured = (seconds_for(1 + ROUNDS) - seconds_for(1)) / ROUNDS
    network = Network(latency=1e-4, bytes_a_second=PAYLOAD * BITS_A_SECOND / 8)
    predicted = Round(COMPONENTS * LABELS).seconds(ranks, network)
    print(f"\n| {ranks} | {predicted:.2f} s | {measured:.2f} s |")
    assert measured == pytest.approx(predicted, rel=0.25)
