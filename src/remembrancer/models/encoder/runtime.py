"""ONNX Runtime, set up for a quiet process that shares a machine with others like it."""

import atexit
import os
import threading
from pathlib import Path
from typing import Any

from remembrancer.errors import ModelError

_EXIT_SECONDS = 10.0


class _Calls:
    """The runtime aborts the process if the interpreter ends while a daemon thread is inside it."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._under_way = 0
        self._is_exiting = False
        atexit.register(self._wait_for_all)

    def __enter__(self) -> None:
        with self._changed:
            if self._is_exiting and threading.current_thread().daemon:
                raise ModelError("The process is ending.")
            self._under_way += 1

    def __exit__(self, *exception: object) -> None:
        with self._changed:
            self._under_way -= 1
            self._changed.notify_all()

    def _wait_for_all(self) -> None:
        with self._changed:
            self._is_exiting = True
            self._changed.wait_for(lambda: not self._under_way, _EXIT_SECONDS)


_calls = _Calls()


class Session:
    def __init__(self, graph: Path, *, optimise: bool, small: bool = False) -> None:
        with _calls:
            self._session = _open(graph, optimise=optimise, small=small)
        # The shape of each input, by its name.
        self.inputs: dict[str, list[Any]] = {each.name: each.shape for each in self._session.get_inputs()}
        self.outputs: list[str] = [each.name for each in self._session.get_outputs()]

    def run(self, offered: dict[str, Any], outputs: list[str] | None = None) -> list[Any]:
        """Takes, of what is offered, the inputs that the graph has."""
        with _calls:
            return list(self._session.run(outputs, {name: offered[name] for name in self.inputs}))


def _open(graph: Path, *, optimise: bool, small: bool) -> Any:
    # Telemetry starts during the import, so the runtime's own switch alone would come too late.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # Failures come as exceptions.
    # Left at its default, the runtime pins threads to cores and ignores the process's own affinity.
    options.intra_op_num_threads = 1 if small else _threads()
    # A small graph is run seldom, and should keep no memory in between.
    options.enable_cpu_mem_arena = not small
    # Waiting busily between steps is fast, but only briefly and never after a run: others need the cores too.
    options.add_session_config_entry("session.intra_op.spin_duration_us", "100")
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # A memory plan is kept for each input shape, and ours hardly repeat.
    options.enable_mem_pattern = False
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # The fallback would print on stdout.
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"], enable_fallback=False)


def _threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # The usual way to limit numerical libraries. Threads that outnumber the free cores mostly wait for each other.
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, int(limit) or cores) if limit.isdecimal() else cores
