"""A running `odp-mirror sync` with a schedule, and its output as it comes."""
import json
import os
import signal
import tempfile
import time
from contextlib import closing


def wait_for(condition, timeout_s=120):
    deadline = time.monotonic() + timeout_s
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.005)
    return found


class Output:
    """Goes through a file: a thread that reads a pipe can lag, and old lines would then pass for new ones."""

    def __init__(self):
        self.file = tempfile.TemporaryFile()
        self.offset, self.seen = 0, []

    def lines(self):
        if not self.file.closed:
            more = os.pread(self.file.fileno(), os.fstat(self.file.fileno()).st_size - self.offset, self.offset)
            whole = more[:more.rfind(b"\n") + 1]
            self.offset += len(whole)
            self.seen += [line.decode() for line in whole.splitlines(keepends=True)]
        return self.seen

    def close(self):
        self.lines()
        self.file.close()


class Scheduled:
    """Leaving the `with` block sends SIGTERM, and expects exit 0 unless the run has been seen to end."""

    def __init__(self, tool, *arguments, **options):
        self.stdout, self.stderr = Output(), Output()
        self.process = tool.start("sync", *arguments, stdout=self.stdout.file, stderr=self.stderr.file, **options)
        self.has_ended = False

    @property
    def lines(self):
        return self.stdout.lines()

    @property
    def errors(self):
        return self.stderr.lines()

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        with closing(self.stdout), closing(self.stderr):
            if failure:
                self.process.kill()
                self.process.wait()
                print(*self.lines[-20:], *self.errors[-60:])
            elif not self.has_ended:
                self.process.send_signal(signal.SIGTERM)
                self.wait_for_exit(0)

    def wait_for_exit(self, code):
        self.process.wait(timeout=120)
        self.has_ended = True
        assert self.process.returncode == code, "".join(self.errors)

    def wait_for(self, condition, **options):
        wait_for(lambda: self.process.poll() is not None or condition(), **options)
        assert self.process.poll() is None, "".join(self.errors)

    def events(self, table, start=0):
        return [event for event in map(json.loads, self.lines[start:]) if event["table"] == table]

    def wait_for_result(self, table, result, count=1):
        """Counts only what is printed from now on, under --json."""
        start = len(self.lines)
        self.wait_for(lambda: sum(event["result"] == result for event in self.events(table, start)) >= count)

    def wait_until_fresh(self, table="t"):
        """The first sync to end may have begun before a change."""
        self.wait_for_result(table, "idle", 2)

    def private_kb(self):
        """Without mapped libraries, whose pages come and go and could hide a leak."""
        with open(f"/proc/{self.process.pid}/status") as status:
            return next(int(line.split()[1]) for line in status if line.startswith("RssAnon:"))
