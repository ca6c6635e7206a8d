"""Call a function in a child process that has little memory and CPU time."""

import multiprocessing
import os
import resource
from concurrent.futures import ProcessPoolExecutor

MEMORY_BYTES = 1500 * 2**20
CPU_SECONDS = 15

_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(
    ["pandas", "evalmart.importers", "evalmart.datasets.files", "pytest"]
)


def capped(function, *args, **options):
    """Its result or its error. Past a cap that is a MemoryError or a BrokenProcessPool."""
    with ProcessPoolExecutor(1, _processes, _enter, [dict(os.environ)]) as child:
        return child.submit(function, *args, **options).result()


def _enter(environment):
    os.environ.update(environment)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
