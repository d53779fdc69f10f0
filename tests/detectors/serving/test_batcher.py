import asyncio
import threading

import pytest

from gatewright.detectors import ClassifierError
from gatewright.detectors.serving.batcher import Batcher, Limits, QueueFull
from support.wire import PATIENCE


class Model:
    """Gives each passage its length, once it is let go."""

    def __init__(self, *, held=False):
        self.batches, self.started, self.go = [], threading.Event(), threading.Event()
        if not held:
            self.go.set()

    def __call__(self, passages):
        self.batches.append(passages)
        self.started.set()
        assert self.go.wait(PATIENCE)
        if "fail" in passages:
            raise ClassifierError("failed")
        return [float(len(passage)) for passage in passages]


def together(batcher, *requests):
    async def ask():
        return await asyncio.gather(*map(batcher.logits, requests), return_exceptions=True)

    return asyncio.run(ask())


def test_requests_share_batches_by_length_and_get_their_own_answers():
    model, long = Model(), "x" * 200
    assert together(Batcher(model, Limits()), ["a", long], [long + "y", "bb"], []) == [[1, 200], [201, 2], []]
    assert model.batches == [["a", "bb"], [long, long + "y"]]


@pytest.mark.parametrize("limits", [Limits(batch=2), Limits(batch_characters=25)])
def test_a_batch_is_bounded(limits):
    model = Model()
    together(Batcher(model, limits), ["x" * 10] * 5)
    assert list(map(len, model.batches)) == [2, 2, 1]


def test_a_full_queue_refuses_the_newcomer_whole():
    first, refused, last = together(Batcher(Model(), Limits(queue=3)), ["a", "b"], ["c", "d"], ["e"])
    assert (first, type(refused), last) == ([1, 1], QueueFull, [1])


def test_a_failed_batch_does_not_stop_the_next():
    failed, served = together(Batcher(Model(), Limits(batch=1)), ["fail"], ["a"])
    assert (type(failed), served) == (ClassifierError, [1])


def test_what_misses_its_deadline_never_reaches_the_model():
    model = Model(held=True)
    batcher = Batcher(model, Limits())

    async def scenario():
        first = asyncio.create_task(batcher.logits(["first"]))
        await asyncio.to_thread(model.started.wait, PATIENCE)
        batcher.limits = Limits(deadline=0)
        with pytest.raises(TimeoutError):
            await batcher.logits(["late"])
        batcher.limits = Limits()
        model.go.set()
        return await first, await batcher.logits(["next"])

    assert asyncio.run(scenario()) == ([5], [4])
    assert model.batches == [["first"], ["next"]]
