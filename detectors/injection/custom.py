"""An ONNX text classifier of the user's choice, in the form that Hugging Face exports."""

import hashlib
import re
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

from gatewright.detectors.injection.classifier import ClassifierError
from gatewright.detectors.injection.model_files import locate

if TYPE_CHECKING:
    from gatewright.detectors.injection.transformer import Hardware, Transformer

_POSITIVE = {"injection", "prompt_injection", "jailbreak", "malicious"}
_UNNAMED = {0: "LABEL_0", 1: "LABEL_1"}
_PROMPT_GUARD_2 = re.compile(r"prompt.?guard.?2", re.IGNORECASE)


class Config(msgspec.Struct):
    """The part of `config.json` that matters here."""

    id2label: dict[int, str] = msgspec.field(default_factory=_UNNAMED.copy)
    problem_type: str | None = None
    max_position_embeddings: int | None = None
    pad_token_id: int | None = None


class CustomClassifier:
    bundled = False

    def __init__(self, source: str, label: str | None = None) -> None:
        """Finds the files, and downloads them once. The graph is loaded when it is first needed."""
        self._files = locate(source)
        try:
            self._config = msgspec.json.decode(self._files.config.read_bytes(), type=Config)
            files = self._files.digest()
        except (OSError, ValueError) as error:
            raise ClassifierError(f"cannot read the model {source}: {error}") from None
        self._positive = _positive(source, self._config.id2label, label)
        self.digest = hashlib.sha256(f"{files} {self._positive}".encode()).hexdigest()
        self._loading = threading.Lock()
        self._transformer: Transformer | None = None

    def logits(self, passages: Sequence[str]) -> list[float]:
        with self._loading:
            if self._transformer is None:
                from gatewright.detectors.injection.transformer import ONE_CORE

                self._transformer = self.load(ONE_CORE)
        return [float(odds) for odds in self._transformer.run(passages)[:, 0]]

    def load(self, hardware: "Hardware") -> "Transformer":
        from gatewright.detectors.injection.transformer import (
            MAX_TOKENS,
            Layout,
            Transformer,
            saved_tokenizer,
        )

        config = self._config
        layout = Layout(
            # RoBERTa and its kin keep two positions for themselves.
            most_tokens=min(MAX_TOKENS, (config.max_position_embeddings or MAX_TOKENS) - 2),
            pad_id=config.pad_token_id or 0,
            labels=len(config.id2label),
            positive=self._positive,
            exclusive=len(config.id2label) > 1 and config.problem_type != "multi_label_classification",
        )
        return Transformer(self._files.graph, saved_tokenizer(self._files.tokenizer), layout, hardware)


def _positive(source: str, labels: dict[int, str], named: str | None) -> tuple[int, ...]:
    """The labels that mean an injection. A wrong guess would turn every verdict round, so none is made."""
    if sorted(labels) != list(range(len(labels))):
        raise ClassifierError(f"the labels in the config.json of {source} are not numbered from 0")
    if not named and labels == _UNNAMED and _PROMPT_GUARD_2.search(source):
        named = "LABEL_1"
    wanted = {named.lower()} if named else _POSITIVE
    positive = tuple(index for index, label in sorted(labels.items()) if label.lower() in wanted)
    if not positive or len(positive) == len(labels) > 1:
        problem = f"{source} has no label {named}" if named else f"cannot tell {source}'s labels apart"
        raise ClassifierError(
            f"{problem}. Set GATEWRIGHT_CLASSIFIER_LABEL to the one that means an injection: "
            + ", ".join(labels.values())
        )
    return positive
