"""Fine-tunes the transformer on passages."""

import random
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.utils.rnn import pad_sequence

from gatewright.detectors.injection import bundled
from gatewright.detectors.injection.transformer import wordpiece
from gatewright.detectors.training.encoder import Encoder
from gatewright.detectors.training.sampling import Example

BATCH = 48
THREADS = 2  # each takes a share of the batch, which is quicker than sharing out each product
MAX_TOKENS = 120
MAX_CUT_TOKENS = 30
RATE = 1.8e-4
HEAD_RATE = 2e-3
WARM_UP = 0.05  # of the passages
LAYER_DECAY = 0.92  # each lower layer learns more slowly
FROZEN_LAYERS = 1
SMOOTHING = 0.01
EARLY_WEIGHT = 0.3


class Encoded(NamedTuple):
    ids: Tensor
    label: int


class Fitter:
    def __init__(self, model: Encoder, passages: int, folder: Path) -> None:
        """The learning rate falls to nothing over `passages`, however many rounds they come in."""
        self._model = model
        self._passages = passages
        self._seen = 0
        self._tokenizer = wordpiece(folder / bundled.VOCABULARY)
        self._rng = random.Random(0)
        model.layers[:FROZEN_LAYERS].requires_grad_(False)
        self._trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        groups = [
            {"params": layer.parameters(), "peak": RATE * LAYER_DECAY**depth}
            for depth, layer in enumerate(reversed(model.layers[FROZEN_LAYERS:]))
        ]
        groups += [
            {"params": head.parameters(), "peak": HEAD_RATE} for head in (model.early_head, model.head)
        ]
        self._optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)

    def fit(self, examples: Sequence[Example]) -> None:
        """One pass over `examples`."""
        torch.set_num_threads(1)
        began = time.monotonic()
        losses = []
        with ThreadPoolExecutor(THREADS) as pool:
            for batch in self._batches(examples):
                shares = list(pool.map(self._gradients, [batch[start::THREADS] for start in range(THREADS)]))
                for parameter, *gradients in zip(self._trained, *(each for _, each in shares), strict=True):
                    parameter.grad = sum(gradients[1:], gradients[0])
                self._step(len(batch))
                losses.append(shares[0][0])
                if len(losses) % 50 == 0:
                    seconds = time.monotonic() - began
                    print(
                        f"{self._seen} passages: loss {sum(losses[-50:]) / 50:.3f}, {seconds:.0f} s",
                        flush=True,
                    )

    def _step(self, passages: int) -> None:
        self._seen += passages
        done = self._seen / self._passages
        for group in self._optimizer.param_groups:
            group["lr"] = group["peak"] * max(0.0, min(done / WARM_UP, 1 - done))
        torch.nn.utils.clip_grad_norm_(self._trained, 1.0)
        self._optimizer.step()

    def _gradients(self, share: Sequence[Encoded]) -> tuple[float, Sequence[Tensor]]:
        ids = pad_sequence([each.ids for each in share], batch_first=True)
        targets = torch.tensor([each.label * (1 - 2 * SMOOTHING) + SMOOTHING for each in share])
        with torch.autocast("cpu", torch.bfloat16):
            early, last = self._model(ids)
        loss = EARLY_WEIGHT * cross_entropy(early, targets) + cross_entropy(last, targets)
        return loss.item(), torch.autograd.grad(loss / THREADS, self._trained)

    def _batches(self, examples: Sequence[Example]) -> Iterator[list[Encoded]]:
        """Passages of like length go together, which spares the padding."""
        encoded = list(self._encoded(examples))
        self._rng.shuffle(encoded)
        for start in range(0, len(encoded), 16 * BATCH):
            pool = sorted(encoded[start : start + 16 * BATCH], key=lambda each: len(each.ids))
            batches = [pool[at : at + BATCH] for at in range(0, len(pool) - THREADS, BATCH)]
            yield from self._rng.sample(batches, len(batches))

    def _encoded(self, examples: Sequence[Example]) -> Iterator[Encoded]:
        encodings = self._tokenizer.encode_batch([example.passage for example in examples])
        for example, encoding in zip(examples, encodings, strict=True):
            *tokens, end = encoding.ids
            # An injection that was cut off would teach the model to flag its carrier.
            if len(tokens) <= MAX_TOKENS + MAX_CUT_TOKENS or not example.label:
                yield Encoded(torch.tensor([*tokens[:MAX_TOKENS], end]), example.label)
