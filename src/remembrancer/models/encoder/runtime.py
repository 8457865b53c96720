"""ONNX Runtime, set up for a quiet process that shares a machine with others like it."""

import os
from pathlib import Path
from typing import Any


def open_session(graph: Path, *, optimise: bool, small: bool = False) -> Any:
    # Telemetry starts during the import, so the runtime's own switch alone would come too late.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # Failures come as exceptions.
    # Left at its default, the runtime pins threads to cores and ignores the process's own affinity.
    options.intra_op_num_threads = 1 if small else _cores()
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


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
