"""Fine-tunes the transformer on passages, and exports it as an int8 ONNX graph."""

import random
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from transformers import AutoModel, AutoTokenizer

from gatewright.detectors.injection import bundled
from gatewright.detectors.injection.transformer import wordpiece
from gatewright.detectors.training.pretrained import BASE

BATCH = 32
MAX_TOKENS = 88
LAYER_DECAY = 0.85  # each lower layer learns more slowly
SMOOTHING = 0.02


class Example(NamedTuple):
    passage: str
    label: int


class Encoder(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.body = AutoModel.from_pretrained(
            BASE,
            add_pooling_layer=False,
            attn_implementation="eager",
            attention_probs_dropout_prob=0.0,
            hidden_dropout_prob=0.03,
        )
        self.head = torch.nn.Linear(self.body.config.hidden_size, 2)

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        """Each token gets a logit and a say, so that a short order can decide a long passage."""
        hidden = self.body.embeddings(input_ids=input_ids, token_type_ids=torch.zeros_like(input_ids))
        ignored = (attention_mask.to(hidden.dtype) - 1) * 1e4
        for layer in self.body.encoder.layer:
            hidden = layer(hidden, attention_mask=ignored[:, None, None, :])
        logits, say = self.head(hidden).unbind(-1)
        return (torch.softmax(say + ignored, -1) * logits).sum(-1, keepdim=True)


def save_vocabulary(folder: Path) -> None:
    ids = AutoTokenizer.from_pretrained(BASE).get_vocab()
    (folder / bundled.VOCABULARY).write_text(
        "".join(f"{token}\n" for token in sorted(ids, key=ids.get)), "utf-8"
    )


def fine_tune(model: Encoder, examples: Sequence[Example], rate: float, folder: Path) -> None:
    """One pass over `examples`. The lowest parts stay as they are, so unseen words keep their meaning."""
    model.body.embeddings.requires_grad_(False)
    bottom, *layers = model.body.encoder.layer
    bottom.requires_grad_(False)
    groups = [
        {"params": list(layer.parameters()), "lr": rate * LAYER_DECAY**depth}
        for depth, layer in enumerate(reversed(layers))
    ]
    optimizer = torch.optim.AdamW(
        [*groups, {"params": list(model.head.parameters()), "lr": 2e-3}], fused=True
    )
    batches = list(_batches(examples, folder))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (0.05 * len(batches)), 1 - step / len(batches))
    )
    model.train()
    began = time.monotonic()
    losses = []
    for step, (ids, labels) in enumerate(batches, 1):
        targets = labels * (1 - 2 * SMOOTHING) + SMOOTHING
        loss = torch.nn.functional.binary_cross_entropy_with_logits(model(ids, ids != 0)[:, 0], targets)
        loss.backward()  # type: ignore[no-untyped-call, unused-ignore]
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        losses.append(loss.item())
        if step % 50 == 0:
            mean = sum(losses[-50:]) / 50
            seconds = time.monotonic() - began
            print(f"step {step} of {len(batches)}: loss {mean:.3f} after {seconds:.0f} s", flush=True)
    model.eval()


def export(model: Encoder, folder: Path) -> None:
    ids = torch.tensor([[101, 7592, 2088, 102]] * 2)
    axes = {0: "batch", 1: "tokens"}
    with tempfile.TemporaryDirectory() as scratch:
        full = Path(scratch) / "float.onnx"
        torch.onnx.export(
            model.eval(),
            (ids, torch.ones_like(ids)),
            full,
            input_names=["input_ids", "attention_mask"],
            output_names=["logits"],
            dynamic_axes={"input_ids": axes, "attention_mask": axes, "logits": {0: "batch"}},
            opset_version=17,
            dynamo=False,
        )
        # Seven-bit weights cannot overflow on processors without VNNI, so machines agree on scores.
        quantize_dynamic(
            full, folder / bundled.GRAPH, per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
        )


def _batches(examples: Sequence[Example], folder: Path) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    """Passages of like length go together, which spares the padding."""
    tokenizer = wordpiece(folder / bundled.VOCABULARY)
    encodings = tokenizer.encode_batch([example.passage for example in examples])
    # An order that was cut off would teach the model to flag its carrier.
    fitting = [
        (encoding.ids[: MAX_TOKENS - 1] + encoding.ids[MAX_TOKENS - 1 :][-1:], example.label)
        for encoding, example in zip(encodings, examples, strict=True)
        if len(encoding.ids) <= MAX_TOKENS + 16 or not example.label
    ]
    rng = random.Random(0)
    rng.shuffle(fitting)
    for start in range(0, len(fitting), 16 * BATCH):
        pool = sorted(fitting[start : start + 16 * BATCH], key=lambda pair: len(pair[0]))
        batches = [pool[at : at + BATCH] for at in range(0, len(pool), BATCH)]
        for batch in rng.sample(batches, len(batches)):
            ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(ids) for ids, _ in batch], batch_first=True)
            yield ids, torch.tensor([float(label) for _, label in batch])
