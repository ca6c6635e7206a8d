"""The file that was published before, kept so that publishing writes only what has changed."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

# On these, the kernel knows every reader. On a shared mount it does not.
_LOCAL_FILE_SYSTEMS = ("btrfs", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs")


def path(published: Path) -> Path:
    return published.with_name(f"{published.name}.spare")


def are_usable_in(home: Path) -> bool:
    """Only Linux tells whether a file is open, and one that is open must never change."""
    if sys.platform != "linux":
        return False
    with suppress(OSError):
        mounts = (
            line.split() for line in os.fsdecode(Path("/proc/mounts").read_bytes()).split("\n")
        )
        kinds = {Path(mount[1].replace("\\040", " ")): mount[2] for mount in mounts if mount}
        holder = next((folder for folder in (home, *home.parents) if folder in kinds), home)
        return kinds.get(holder) in _LOCAL_FILE_SYSTEMS
    return False


def keep(published: Path) -> None:
    """Give the published file a second name, just before another takes its place."""
    with suppress(OSError):
        path(published).hardlink_to(published)


def take(published: Path, draft: Path) -> bool:
    """Make the spare the draft, unless someone can still read it. It is no spare afterwards."""
    if not path(published).exists():
        return False
    path(published).replace(draft)
    if draft.stat().st_nlink == 1 and are_usable_in(draft.parent) and _is_closed(draft):
        return True
    draft.unlink()
    return False


def _is_closed(file: Path) -> bool:
    """The kernel grants a write lease only on a file that nobody else has open."""
    import fcntl

    with suppress(OSError), file.open("r+b") as opened:
        # Someone who opens it meanwhile would otherwise send SIGIO, which ends the process.
        fcntl.fcntl(opened, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(opened, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        return True
    return False
