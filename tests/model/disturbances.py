"""Runs one command of the tool: in peace, among faults, or until it is killed."""
import os
import signal
import time
from typing import NamedTuple

NO_LEAK_CHECK = {"LSAN_OPTIONS": "detect_leaks=0"}  # a kill in the middle of that check leaves a report behind

# How a system spells and pages its replies may change at any time.
PASSING_SWITCHES = {
    "delta_link": ["present", "missing", "missing_on_init", "missing_when_paged", "in_next"],
    "delta_link_form": ["plain", "ampersand", "second_question_mark", "unquoted", "encoded"],
    "empty_delta": ["keep", "advance", "omit"],
    "tracking": ["applied", "unconfirmed"],
    "pages": ["repeatable", "once"],
    "empty_pages": ["off", "on"],
    "page_size": ["honoured", "short", "ignored", "ignored_on_delta"],
    "next_link": ["plain", "with_token"],
    "link_origin": ["absolute", "relative", "path", "other_scheme"],
    "link_options": ["kept", "dropped"],
    "link_position": ["last", "first"],
    "row_order": ["scattered", "random", "stored"],
    "field_order": ["declared", "shuffled"],
    "decimals": ["padded", "trimmed", "trailing_minus", "exponent"],
    "errors": ["asked", "xml"],
    "gzip": ["on", "off"],
    "keep_alive": ["on", "off"],
}
FAULTS = [
    ("cut", {"at": "before"}), ("cut", {"at": "after"}), ("cut", {"at": "body", "bytes": 150}),
    ("truncate", {"bytes": 200}), ("error", {"bytes": 200}), ("trailer", {}), ("busy", {}),
    ("status", {"status": 429, "retry_after": 0}), ("status", {"status": 503}),
    ("status", {"status": 500, "at": "after"}), ("status", {"status": 504, "at": "after"}),
]
TARGETS = ["data", "data", "data", "init,delta", "page", "links", "metadata,subscribed,links,data"]


class Outcome(NamedTuple):
    code: int
    output: str
    errors: str
    struck: int  # faults
    killed: bool
    requests: list


class Runner:
    def __init__(self, sim, tool, choose, story, counts):
        self.sim, self.tool, self.choose, self.story, self.counts = sim, tool, choose, story, counts
        self.idle_threads = self.server_threads()
        self.run_time_s = 0.03

    def run(self, how, *command):
        """`how` is one of the ways to start a command, below. A fault counts only if the simulator's log shows it."""
        self.sim.clear_requests()
        self.story.append(f"$ odp-mirror {command[0]} FILE {' '.join(map(str, command[1:]))}")
        process = how(command)
        try:
            output, errors = process.communicate(timeout=120)
        finally:
            process.kill()
        if how != self.undisturbed:
            self.wait_for_server()
        requests, code = self.sim.requests(), process.returncode
        sent = " ".join(request["kind"] + (f":{request['status']}" if request["status"] != 200 else "")
                        + (f":{request['fault']}" if request["fault"] else "") for request in requests)
        self.story.append(f"  exit {code} [{sent}] {(output[:900] + errors).strip()}".replace("\n", "\n    "))
        struck = sum(request["fault"] not in (None, "hold") for request in requests)
        killed = code == -signal.SIGKILL
        self.counts.update({("step", command[0]): 1, ("disturbance", "faults"): struck,
                            ("disturbance", how.__name__.replace("_", " ")): int(killed),
                            ("exit", "killed" if killed else str(code)): 1})
        return Outcome(code, output, errors, struck, killed, requests)

    def server_threads(self):
        return len(os.listdir(f"/proc/{self.sim.process.pid}/task"))

    def wait_for_server(self):
        """A request outlives its killed client, and the model has to know when it is over."""
        self.sim.clear_faults()
        self.sim.release(drop=True)
        deadline = time.monotonic() + 60
        while self.server_threads() > self.idle_threads:
            assert time.monotonic() < deadline, "the simulator stays busy"
            time.sleep(0.001)

    # Ways to start a command. Each returns the process.

    def undisturbed(self, command):
        return self.tool.start(*command)

    def with_faults(self, command):
        for _ in range(self.choose.randint(1, 2)):
            action, options = self.choose.choice(FAULTS)
            options = {"on": self.choose.choice(TARGETS), "nth": self.choose.choice([1, 1, 2, 3]),
                       "times": self.choose.choice([1, 1, 2, 3, 9]), **options}
            self.story.append(f"  fault {action} {options}")
            self.sim.fault(action, **options)
        return self.tool.start(*command)

    def start_until_held(self, command, env=None):
        options = {"on": self.choose.choice(TARGETS), "at": self.choose.choice(["before", "after", "body"]),
                   "nth": self.choose.choice([1, 1, 2, 3])}
        self.story.append(f"  hold {options}")
        self.sim.hold(**options)
        process = self.tool.start(*command, env=env)
        while process.poll() is None and not self.sim.control("status")["held"]:
            time.sleep(0.01)
        return process

    def killed_at_a_request(self, command):
        process = self.start_until_held(command, NO_LEAK_CHECK)
        process.kill()
        return process

    def killed_at_a_write(self, command):
        at = self.choose.randint(1, self.choose.choice([30, 60, 200]))
        self.story.append(f"  kill at write {at}")
        return self.tool.start(*command, env={"KILL_AT_WRITE": str(at)})

    def killed_at_a_random_time(self, command):
        process = self.tool.start(*command, env=NO_LEAK_CHECK)
        time.sleep(self.choose.random() * self.run_time_s)
        self.run_time_s *= 1.1 if process.poll() is None else 0.7  # so that most kills strike, on any machine
        process.kill()
        return process
