"""Spark's driver: makes an RDD of each stage that sengi asks for. Orders, blocks and reports are only bytes to it."""
import functools
import json
import os
import socket
import struct
import sys
import threading
import time

sys.dont_write_bytecode = True

from pyspark import SparkConf, SparkContext

import sengi_executor as executor

HERE = os.path.dirname(os.path.abspath(__file__))
WATCH_SECONDS = 0.25


class Driver:
    def __init__(self, channel):
        self.channel = channel
        self.lock = threading.Lock()
        greeting = json.loads(executor.read_frame(channel))
        self.variables = greeting["variables"]
        SparkContext._ensure_initialized()  # Until then, a SparkConf does not hold the user's settings.
        conf = SparkConf()
        for name, value in greeting["defaults"].items():
            conf.setIfMissing(name, value)
        self.sc = SparkContext(conf=conf)
        self.sc.addPyFile(executor.__file__)
        self.files = set()
        self.add_files(os.path.join(HERE, name) for name in ("sengi-slot.cjs", "sengi-worker.cjs"))
        executor.Reports.listener = lambda message, report: self.send({"type": "report", **message}, report)
        self.reports = self.sc.accumulator([], executor.Reports())
        self.layouts = {}  # For each stage, its blocks as they have been arranged for readers.
        self.current = None

    def serve(self):
        """Stages run on another thread, so that the end of the channel stops Spark even in the middle of one."""
        threading.Thread(target=self.watch, daemon=True).start()
        try:
            while True:
                request = json.loads(executor.read_frame(self.channel))
                bodies = [executor.read_frame(self.channel) for _ in range(1 + request["tasks"])]
                threading.Thread(target=self.answer, args=(request, bodies), daemon=True).start()
        except EOFError:
            self.sc.stop()

    def answer(self, request, bodies):
        error = None
        try:
            self.run(request, bodies)
        except Exception as exception:
            error = str(exception)
        self.current = None
        self.send({"type": "ended", "error": error})

    def run(self, request, bodies):
        sc, number, tasks = self.sc, request["number"], request["tasks"]
        self.layouts = {kept: self.layouts[kept] for kept in request["kept"] if kept in self.layouts}
        self.add_files(request["files"])
        reads = [(kind, self.arrange(source, kind, tasks)) for source, kind in request["reads"]]
        shuffled = [blocks for kind, blocks in reads if kind != "broadcast"]
        broadcasts = [blocks for kind, blocks in reads if kind == "broadcast"]
        # RDDs with equal partitioners are united partition by partition.
        source = sc.union(shuffled) if shuffled else sc.parallelize([], tasks)
        assert source.getNumPartitions() == tasks
        work = functools.partial(executor.run_task, number, sc.broadcast(bodies), broadcasts, self.variables, self.reports)
        blocks = source.mapPartitionsWithIndex(lambda index, pairs: work(index, pairs))

        group = f"{number}-{blocks.id()}"
        sc.setJobGroup(group, request["name"])
        if "partitions" not in request:
            self.current = group, -1
            blocks._jrdd.count()
            return
        layout = ("partition", request["partitions"]) if request["layout"] == "partition" else ("aligned", tasks)
        self.layouts[number] = {layout: shuffle(blocks, *layout)}
        self.current = group, -2
        self.layouts[number][layout]._jrdd.isEmpty()  # To see its first block, Spark must run every task.

    def arrange(self, number, kind, tasks):
        layouts = self.layouts[number]
        layout = (kind, None if kind == "broadcast" else tasks)
        if layout not in layouts:
            blocks = next(iter(layouts.values())).values()
            layouts[layout] = self.sc.broadcast(blocks.collect()) if kind == "broadcast" else shuffle(blocks, *layout)
        return layouts[layout]

    def watch(self):
        """Tells which tasks are running, from the store behind Spark's own web page."""
        api, store = self.sc._jvm.org.apache.spark.status.api.v1, self.sc._jsc.sc().statusStore()
        tracker, by_id, running = self.sc.statusTracker(), api.TaskSorting.ID, [api.TaskStatus.RUNNING]
        while True:
            time.sleep(WATCH_SECONDS)
            current = self.current
            jobs = current and tracker.getJobIdsForGroup(current[0])
            # A job's stages are numbered in the order they are needed. The last, or the last but one, runs the tasks.
            stage = jobs and tracker.getStageInfo(sorted(tracker.getJobInfo(min(jobs)).stageIds)[current[1]])
            if not stage:
                continue
            found = store.taskList(stage.stageId, stage.currentAttemptId, 0, stage.numTasks, by_id, running)
            tasks = [{"id": task.taskId(), "index": task.partitionId()} for task in map(found.apply, range(found.size()))]
            self.send({"type": "running", "tasks": tasks}, only_if=lambda: self.current is current)

    def add_files(self, paths):
        for path in set(paths) - self.files:
            self.sc.addFile(path)
            self.files.add(path)

    def send(self, message, *bodies, only_if=lambda: True):
        with self.lock:
            if only_if():
                executor.write_frames(self.channel, [json.dumps(message).encode(), *bodies])


def shuffle(blocks, kind, count):
    """A block starts with the task that wrote it and the partition that it is for."""
    field = 1 if kind == "partition" else 0
    return blocks.keyBy(lambda block: int(struct.unpack_from("<2d", block)[field])).partitionBy(count, int)


with socket.socket(socket.AF_UNIX) as connection:
    connection.connect(sys.argv[1])
    Driver(connection.makefile("rwb")).serve()
