"""SIGTERM loses no span, and the process ends as it would without evalmart."""

import http.client
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

TRACED = """
import evalmart
from evalmart.landing import writer

writer.BATCH_SECONDS = 600  # So that only the signal can have written them.

@evalmart.instrument()
def answer(question):
    return "Because."
"""
SERVER = """
async def app(scope, receive, send):
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body", "body": answer("Why?").encode()})
"""
# This one imports evalmart once uvicorn has set its own handler.
LATE = """
async def app(scope, receive, send):
    import traced
    await traced.app(scope, receive, send)
"""
SCRIPT = """
for _ in range(20):
    answer("Why?")
print("ready", flush=True)
for _ in range(1000):
    time.sleep(0.1)
"""
EXITS = "signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))\n"
CHAINS = """
def stop(*args):
    if callable(before):
        before(*args)
    sys.exit(7)
before = signal.signal(signal.SIGTERM, stop)
"""


def stored(home):
    return sum(pq.read_metadata(file).num_rows for file in home.rglob("*.parquet"))


@pytest.mark.parametrize("module", ["traced", "late"])
def test_uvicorn_keeps_every_answered_request(home, module):
    Path("traced.py").write_text(TRACED + SERVER)
    Path("late.py").write_text(LATE)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        fd = listener.fileno()
        options = [f"{module}:app", "--fd", str(fd), "--lifespan", "off"]
        with subprocess.Popen([sys.executable, "-m", "uvicorn", *options], pass_fds=[fd]) as server:
            try:
                connection = http.client.HTTPConnection(*listener.getsockname(), timeout=120)
                for _ in range(20):
                    connection.request("GET", "/")
                    assert connection.getresponse().read() == b"Because."
            finally:
                server.terminate()
    assert (server.returncode, stored(home)) == (-signal.SIGTERM, 20)


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [("", "", -signal.SIGTERM), (EXITS, "", 7), ("", EXITS, 7), ("", CHAINS, 7)],
    ids=["no handler", "an earlier handler", "a later handler", "one that calls the earlier"],
)
def test_a_script_keeps_its_spans_and_its_own_handling(home, before, after, status):
    code = f"import signal, sys, time\n{before}{TRACED}{after}{SCRIPT}"
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as script:
        assert script.stdout.readline() == b"ready\n"
        script.terminate()
    assert (script.returncode, stored(home)) == (status, 20)
