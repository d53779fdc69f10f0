"""Gathers passages from many requests into batches of like length."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gatewright.errors import GatewrightError


class Limits(NamedTuple):
    batch: int = 32  # passages
    batch_characters: int = 16_384  # with every passage counted as long as the longest
    queue: int = 2048  # passages
    linger: float = 0.002  # seconds that a batch which is not full waits for company
    deadline: float = 8.0  # seconds for a request; a gateway gives up after ten


class QueueFull(GatewrightError):
    pass


@dataclass(eq=False)
class _Waiting:
    passage: str
    since: float
    logit: asyncio.Future[float]


class Batcher:
    def __init__(self, model: Callable[[list[str]], Sequence[float]], limits: Limits) -> None:
        """`model` blocks, so it is called in a thread, for one batch at a time."""
        self.limits = limits
        self._model = model
        self._queue: list[_Waiting] = []
        self._worker: asyncio.Task[None] | None = None

    async def logits(self, passages: Sequence[str]) -> list[float]:
        """Queues the passages, and waits for their logits.

        Raises QueueFull at once, TimeoutError at the deadline, or what the model raised.
        """
        if len(self._queue) + len(passages) > self.limits.queue:
            raise QueueFull
        loop = asyncio.get_running_loop()
        mine = [_Waiting(passage, loop.time(), loop.create_future()) for passage in passages]
        self._queue += mine
        if self._worker is None or self._worker.done():
            self._worker = loop.create_task(self._work())
        try:
            async with asyncio.timeout(self.limits.deadline):
                return await asyncio.gather(*(each.logit for each in mine))
        except BaseException:
            self._withdraw(mine)  # the model's time is not spent on answers that nobody will read
            raise

    async def _work(self) -> None:
        while self._queue:
            if len(self._queue) < self.limits.batch:
                age = asyncio.get_running_loop().time() - self._queue[0].since
                await asyncio.sleep(self.limits.linger - age)
            if self._queue:
                await self._run(self._next_batch())

    def _next_batch(self) -> list[_Waiting]:
        """The oldest passage, so that none starves, and those nearest to it in length."""
        oldest = self._queue[0]
        batch = [oldest]
        shortest = len(oldest.passage)
        longest = len(oldest.passage)
        nearest = sorted(self._queue[1:], key=lambda each: abs(len(each.passage) - len(oldest.passage)))
        for each in nearest[: self.limits.batch - 1]:
            shortest = min(shortest, len(each.passage))
            longest = max(longest, len(each.passage))
            mostly_padding = longest > 1.5 * shortest + 16
            if mostly_padding or longest * (len(batch) + 1) > self.limits.batch_characters:
                break
            batch.append(each)
        self._withdraw(batch)
        return batch

    async def _run(self, batch: list[_Waiting]) -> None:
        try:
            logits = await asyncio.to_thread(self._model, [each.passage for each in batch])
            for each, logit in zip(batch, logits, strict=True):
                if not each.logit.done():
                    each.logit.set_result(logit)
        except Exception as error:
            for each in batch:
                if not each.logit.done():
                    each.logit.set_exception(error)

    def _withdraw(self, leaving: list[_Waiting]) -> None:
        gone = set(leaving)
        self._queue = [each for each in self._queue if each not in gone]
