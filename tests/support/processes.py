"""Real processes that start in a few milliseconds, where the platform allows."""

import multiprocessing

_CAN_FORK = "forkserver" in multiprocessing.get_all_start_methods()
PROCESSES = multiprocessing.get_context("forkserver" if _CAN_FORK else "spawn")
if _CAN_FORK:
    PROCESSES.set_forkserver_preload(["tests.support.writers", "psycopg", "pytest"])


def in_process(function, *arguments):
    """What the function returns when a new process calls it."""
    with PROCESSES.Pool(1) as pool:
        return pool.apply(function, arguments)
