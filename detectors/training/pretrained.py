"""The pretrained model that both stages start from."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer

BASE = "intfloat/e5-small-v2"


class Vectors:
    """The base model's word vectors."""

    def __init__(self) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(BASE)
        table = AutoModel.from_pretrained(BASE).get_input_embeddings().weight.detach().numpy()
        table = table - table.mean(axis=0)
        self._table = table / np.linalg.norm(table, axis=1, keepdims=True)

    def words(self) -> list[bytes]:
        return [word.encode() for word in self._tokenizer.get_vocab() if word.isascii() and word.isalpha()]

    def of(self, words: Sequence[bytes]) -> NDArray[np.float32]:
        pieces = self._tokenizer([word.decode() for word in words], add_special_tokens=False)["input_ids"]
        return np.array([self._table[ids].sum(axis=0) / max(1, len(ids)) for ids in pieces], np.float32)
