"""Writes that were kept back in an overlay."""

import os
import shutil
import stat
from pathlib import Path


def open_overlay(folder: Path, keep: Path) -> tuple[Path, Path]:
    """The upper and work folders of an overlay on `folder`, made in `keep` unless they are there."""
    upper, work = keep / "upper", keep / "work"
    if not upper.exists():
        upper.mkdir(parents=True)
        upper.chmod(stat.S_IMODE(folder.stat().st_mode))  # it is the overlay's root
    work.mkdir(exist_ok=True)
    return upper, work


def remove_tree(folder: Path) -> None:
    """The kernel and the program both leave folders that their owner may not enter."""
    for parent, names, _ in os.walk(folder):
        for name in names:
            if not os.path.islink(path := os.path.join(parent, name)):
                os.chmod(path, 0o700)
    shutil.rmtree(folder)
