"""Runs odp-mirror on a terminal, and types at its prompt."""

import contextlib
import os
import pty
import select
import subprocess
import termios

from tool import BINARY


def run_and_type(tool, arguments, prompt, typed, env=None):
    """`typed` is bytes, or a function that is given the process. Returns the exit code and all that was shown."""
    ours, theirs = pty.openpty()
    with subprocess.Popen([BINARY, *map(str, arguments)], env={**tool.env, **(env or {})}, stdin=theirs, stdout=theirs,
                          stderr=theirs) as process:
        os.close(theirs)
        shown, has_typed = b"", False
        try:
            with contextlib.suppress(OSError):  # how Linux reports the end of a terminal's output
                while select.select([ours], [], [], 60)[0] and (more := os.read(ours, 4096)):
                    shown += more
                    if not has_typed and prompt.encode() in shown:
                        has_typed = True
                        typed(process) if callable(typed) else os.write(ours, typed)
            code = process.wait(timeout=60)
            assert termios.tcgetattr(ours)[3] & termios.ECHO, "the terminal was left without echo"
        finally:
            process.kill()
            os.close(ours)
    return code, shown.decode()
