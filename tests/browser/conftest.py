import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.desk import desk
from tests.shop import shop

# Without these, Chromium calls its maker's hosts at every start.
FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on PATH. `.ci/install-browser` installs it.")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@contextmanager
def serving(port=0):
    command = [sys.executable, "-m", "evalmart", "serve", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def shop_url(browser, tmp_path_factory):
    """`evalmart serve` over a copy of the shop."""
    with shop(tmp_path_factory, is_copy=True), serving() as url:
        yield url


@pytest.fixture
def desk_folder(browser, home, tmp_path_factory):
    with desk(tmp_path_factory, is_copy=True) as folder:
        yield folder


@pytest.fixture
def desk_url(desk_folder):
    """`evalmart serve` over a copy of the desk."""
    with serving() as url:
        yield url


@pytest.fixture
def empty_url(browser):
    """`evalmart serve` over the test's own empty folder."""
    with serving() as url:
        yield url


@pytest.fixture
def page(browser):
    """The test fails if a script does, or if the content security policy had to block anything."""
    faults = []
    permissions = ["clipboard-read", "clipboard-write"]
    # The tests' own TLS proxy signs its certificate itself.
    with browser.new_context(permissions=permissions, ignore_https_errors=True) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        yield page
    assert faults == []
