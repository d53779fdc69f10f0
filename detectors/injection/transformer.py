"""Runs a text classifier's ONNX graph."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when onnxruntime is imported

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from gatewright.detectors.injection.classifier import ClassifierError

MAX_TOKENS = 512
TOKENS_AT_ONCE = 8192  # attention's memory grows with the batch

_CUDA = "CUDAExecutionProvider"
_INTEGERS = {"tensor(int64)": np.int64, "tensor(int32)": np.int32}


class Hardware(NamedTuple):
    cuda: bool = False
    threads: int = 1  # a gateway should not take the machine from its user; 0 is every core


class Layout(NamedTuple):
    """What goes into a graph and what comes out. The defaults are the bundled model's."""

    most_tokens: int = MAX_TOKENS
    pad_id: int = 0
    labels: int = 1
    positive: tuple[int, ...] = (0,)  # the labels that mean an injection
    exclusive: bool = False  # whether the labels share one probability, or each has its own


BUNDLED = Layout()
ONE_CORE = Hardware()


class Transformer:
    def __init__(
        self,
        graph: Path | bytes,
        tokenizer: Tokenizer,
        layout: Layout = BUNDLED,
        hardware: Hardware = ONE_CORE,
    ) -> None:
        self._session = _session(graph, hardware)
        self._inputs = {each.name: _INTEGERS.get(each.type, np.int64) for each in self._session.get_inputs()}
        unknown = self._inputs.keys() - {"input_ids", "attention_mask", "token_type_ids"}
        if unknown:
            raise ClassifierError(
                f"the model is not a text classifier: it takes {', '.join(sorted(unknown))}"
            )
        self._layout = layout
        self._tokenizer = tokenizer
        tokenizer.no_padding()
        tokenizer.no_truncation()

    def run(self, passages: Sequence[str]) -> NDArray[np.float32]:
        """A column of log-odds, one for each passage. A long passage is as suspect as its worst part."""
        parts = [(ids, row) for row, passage in enumerate(passages) for ids in self._parts(passage)]
        parts.sort(key=lambda part: len(part[0]))
        highest = np.full(len(passages), -np.inf, np.float32)
        while parts:
            # Without a mask, a model would read the padding.
            count = max(1, TOKENS_AT_ONCE // len(parts[-1][0])) if "attention_mask" in self._inputs else 1
            parts, batch = parts[:-count], parts[-count:]
            odds = self._odds(self._logits([ids for ids, _ in batch]))
            np.maximum.at(highest, [row for _, row in batch], odds)
        return highest[:, None]

    def _parts(self, passage: str) -> list[list[int]]:
        """Token ids that fit the model and together cover the passage, overlapping by a quarter."""
        encoding = self._tokenizer.encode(passage.encode(errors="replace").decode(), add_special_tokens=False)
        room = self._layout.most_tokens - self._tokenizer.num_special_tokens_to_add(False)
        encoding.truncate(room, stride=room // 4)
        framed = self._tokenizer.post_process(encoding)
        return [part.ids or [self._layout.pad_id] for part in (framed, *framed.overflowing)]

    def _logits(self, batch: list[list[int]]) -> NDArray[np.float32]:
        ids = np.full((len(batch), max(map(len, batch))), self._layout.pad_id)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        feed = {name: given[name].astype(kind) for name, kind in self._inputs.items()}
        try:
            logits = np.asarray(self._session.run(None, feed)[0], np.float32)
        except Exception as error:  # its message may quote the input
            raise ClassifierError(f"the model failed on a passage ({type(error).__name__})") from None
        if logits.shape != (len(batch), self._layout.labels):
            raise ClassifierError("the model is not a text classifier: it gives no logit for each label")
        if not np.isfinite(logits).all():
            raise ClassifierError("the model gave a logit that is not a number")
        return logits

    def _odds(self, logits: NDArray[np.float32]) -> NDArray[np.float32]:
        positive = logits[:, self._layout.positive]
        rest = np.delete(logits, self._layout.positive, axis=1)
        if not self._layout.exclusive:
            return np.asarray(positive.max(axis=1))
        return np.asarray(np.logaddexp.reduce(positive, axis=1) - np.logaddexp.reduce(rest, axis=1))


def _session(graph: Path | bytes, hardware: Hardware) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = hardware.threads
    options.enable_cpu_mem_arena = False
    options.enable_mem_pattern = hardware.cuda  # it keeps a plan for each length of passage
    options.log_severity_level = 4
    if isinstance(graph, Path):
        graph = graph.resolve()  # onnxruntime follows no link from the graph's folder to its weights
    if hardware.cuda:
        require_cuda()
        onnxruntime.preload_dlls()  # finds the CUDA libraries that pip installed
    providers = [_CUDA if hardware.cuda else "CPUExecutionProvider"]
    try:
        session = onnxruntime.InferenceSession(graph, options, providers, enable_fallback=False)
    except Exception as error:
        raise ClassifierError(
            f"cannot load {graph if isinstance(graph, Path) else 'the model'}: {error}"
        ) from None
    # When a provider's libraries are missing, onnxruntime carries on without it.
    if hardware.cuda and _CUDA not in session.get_providers():
        raise ClassifierError(
            "the CUDA provider did not load. Check that `nvidia-smi` shows a GPU, and that its driver "
            "suits the CUDA version of onnxruntime-gpu; or use --device cpu."
        )
    return session


def require_cuda() -> None:
    if _CUDA not in onnxruntime.get_available_providers():
        raise ClassifierError(
            "this onnxruntime has no CUDA provider. Install Gatewright's `gpu` extra, and then, because "
            "onnxruntime and onnxruntime-gpu overwrite each other, run: "
            "pip uninstall -y onnxruntime onnxruntime-gpu && pip install 'onnxruntime-gpu[cuda,cudnn]'"
        )


def wordpiece(vocabulary: Path) -> Tokenizer:
    """BERT's uncased tokenizer. A text's own `[SEP]` or `[PAD]` stays text."""
    tokenizer = Tokenizer(models.WordPiece.from_file(str(vocabulary), unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 102), ("[CLS]", 101))
    return tokenizer


def saved_tokenizer(path: Path) -> Tokenizer:
    """From a `tokenizer.json`. Here too, a text's own special tokens stay text."""
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:
        raise ClassifierError(f"cannot load {path}: {error}") from None
    tokenizer.encode_special_tokens = True
    return tokenizer
