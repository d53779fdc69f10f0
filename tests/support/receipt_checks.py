"""Hooks for `verify`, where a worker process can import them."""

import multiprocessing
import os
import time

from gatewright.audit import Rejected


def where(fields):
    return "in a worker" if multiprocessing.parent_process() else "here"


def reject_the_early_one_last(fields):
    if fields["seq"] == 2:
        time.sleep(0.3)
    if fields["seq"] in (2, 5):
        raise Rejected("it will not do")


def die(fields):
    os._exit(1)
