"""The odp-mirror command of the wheel: runs the program that lies beside this file."""

import os
import signal
import subprocess
import sys
from pathlib import Path


def main() -> None:
    program = Path(__file__).resolve().with_name("odp-mirror.exe" if sys.platform == "win32" else "odp-mirror")
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the program gets Ctrl-C too, and ends cleanly
        sys.exit(subprocess.call([str(program), *sys.argv[1:]]))
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, which the program would inherit
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, [str(program), *sys.argv[1:]])


if __name__ == "__main__":
    main()
