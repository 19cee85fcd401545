"""Spark's task: passes an order and blocks to a Node process, which outlives the task, and takes its blocks back."""
import itertools
import json
import os
import socket
import struct
import subprocess
import tempfile

from pyspark import AccumulatorParam, SparkFiles, TaskContext

idle_slots = []


class ExecutorFault(Exception):
    pass


class Reports(AccumulatorParam):
    """Spark adds a task's value on the driver once the task has succeeded. There, it is passed on instead."""

    listener = None

    def zero(self, value):
        return []

    def addInPlace(self, held, new):
        if Reports.listener is None:
            return held + new
        for report in new:
            Reports.listener(*report)
        return held


def run_task(stage, bodies, broadcasts, variables, reports, index, pairs):
    context = TaskContext.get()
    scratches = os.environ["SPARK_LOCAL_DIRS"].split(",")
    files = os.path.abspath(SparkFiles.getRootDirectory())
    scratch = os.path.abspath(scratches[os.getpid() % len(scratches)])
    header = {"index": index, "attempt": context.attemptNumber(), "files": files, "scratch": scratch}
    order = [json.dumps(header).encode(), bodies.value[0], bodies.value[1 + index]]
    blocks = itertools.chain((block for _, block in pairs), *(each.value for each in broadcasts))
    slot, log = idle_slots.pop() if idle_slots else start_slot(files, scratch, variables)
    try:
        write_frames(slot.stdin, itertools.chain(order, blocks, [b""]))
        yield from iter(lambda: read_frame(slot.stdout), b"")
        report = read_frame(slot.stdout)
    except BaseException as error:
        slot.kill()
        log.seek(0)
        last_words = [line for line in log.read().decode(errors="replace").splitlines() if "Error" in line[:200]]
        if last_words:
            raise ExecutorFault(f"node failed on the executor {socket.gethostname()}: {last_words[0][:500]}") from error
        raise
    idle_slots.append((slot, log))
    reports.add([({"stage": stage, "task": {"id": context.taskAttemptId(), "index": index}}, report)])


def start_slot(files, scratch, variables):
    # Scripts get the user's locale, and none of what Spark has set for its own Python.
    own = ("LANG", "LC_", "PYTHONUNBUFFERED")
    environment = {**{name: value for name, value in os.environ.items() if not name.startswith(own)}, **variables}
    if "AWS_ACCESS_KEY_ID" in variables and "AWS_SESSION_TOKEN" not in variables:
        environment.pop("AWS_SESSION_TOKEN", None)
    node = os.environ.get("SENGI_NODE", "node")
    log = tempfile.TemporaryFile(dir=scratch)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
    try:
        return subprocess.Popen([node, os.path.join(files, "sengi-slot.cjs")], env=environment, **pipes), log
    except OSError as error:
        raise ExecutorFault(f"{node} cannot be started on the executor {socket.gethostname()}: {error.strerror}")


def write_frames(stream, frames):
    for frame in frames:
        stream.write(struct.pack("<I", len(frame)))
        stream.write(frame)
    stream.flush()


def read_frame(stream):
    def read(count):
        data = stream.read(count)
        if len(data) < count:
            raise EOFError("the other end has gone")
        return data

    return read(*struct.unpack("<I", read(4)))
