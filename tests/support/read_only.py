"""A folder that a program truly cannot write to, also when the tests run as root."""
import ctypes
import os
from contextlib import contextmanager

PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1
LIBC = ctypes.CDLL(None, use_errno=True)


def obey_permissions():
    """For preexec_fn: the child gives up root's right to write anywhere."""
    if os.geteuid() == 0 and LIBC.prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0) != 0:
        raise OSError(ctypes.get_errno(), "root cannot give up CAP_DAC_OVERRIDE")


@contextmanager
def read_only(folder):
    """Yields the options for a subprocess, and checks afterwards that nothing in the folder has changed."""
    def state():
        return folder.stat().st_mtime_ns, {path: path.read_bytes() for path in files}

    files = [path for path in folder.iterdir() if path.is_file()]
    for path in files:
        path.chmod(0o400)
    folder.chmod(0o500)
    before = state()
    try:
        yield {"preexec_fn": obey_permissions}
    finally:
        folder.chmod(0o700)
        for path in files:
            path.chmod(0o600)
    assert state() == before
