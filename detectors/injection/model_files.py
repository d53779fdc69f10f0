"""Finds another model's files, in a folder or on Hugging Face. Only data is fetched, never code."""

import hashlib
import mmap
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from gatewright.detectors.injection.classifier import ClassifierError

CONFIG = "config.json"
TOKENIZER = "tokenizer.json"

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


class ModelFiles(NamedTuple):
    graph: Path
    tokenizer: Path
    config: Path

    def digest(self) -> str:
        digest = hashlib.sha256()
        for path in (*self, *self._outside_weights()):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()

    def _outside_weights(self) -> list[Path]:
        """A graph may keep its weights in files beside it, and then it holds their names."""
        folder = self.graph.parent
        beside = [p for p in sorted(folder.rglob("*")) if p.is_file() and p.suffix not in (".onnx", ".json")]
        with self.graph.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as graph:
            return [path for path in beside if graph.find(os.fsencode(path.relative_to(folder))) >= 0]


def locate(source: str) -> ModelFiles:
    """`owner/name` always means Hugging Face, so that a project's own folder cannot pose as the model."""
    if not _HUB_NAME.fullmatch(source):
        return _in_folder(Path(source).expanduser().absolute())
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read when huggingface_hub is imported
    return _cached(source) or _downloaded(source)


def _in_folder(folder: Path) -> ModelFiles:
    if not folder.is_dir():
        raise ClassifierError(f"there is no folder {folder}. A model is a folder, an owner/name or a URL.")
    paths = [*folder.glob("*"), *folder.glob("onnx/*")]
    names = _chosen(str(folder), [path.relative_to(folder).as_posix() for path in paths if path.is_file()])
    return ModelFiles(*(folder / name for name in names))


def _cached(name: str) -> ModelFiles | None:
    from huggingface_hub import try_to_load_from_cache

    for config in (CONFIG, f"onnx/{CONFIG}"):
        path = try_to_load_from_cache(name, config)
        if isinstance(path, str):
            try:
                return _in_folder(Path(path.removesuffix(config)))
            except ClassifierError:
                continue
    return None


def _downloaded(name: str) -> ModelFiles:
    from huggingface_hub import hf_hub_download, list_repo_files

    try:
        listed = list_repo_files(name)
        graph, tokenizer, config = _chosen(name, listed)
        weights = [each for each in listed if each.startswith(graph) and each != graph]
        # The graph comes last, so that a download that was cut short does not look complete.
        paths = {each: Path(hf_hub_download(name, each)) for each in (config, tokenizer, *weights, graph)}
    except ClassifierError:
        raise
    except Exception as error:
        raise ClassifierError(
            f"cannot download {name} from Hugging Face ({type(error).__name__}). Check the name and the "
            f"network; a gated model needs HF_TOKEN. If you mean a folder, write ./{name}"
        ) from None
    return ModelFiles(paths[graph], paths[tokenizer], paths[config])


def _chosen(source: str, names: Collection[str]) -> tuple[str, str, str]:
    """The graph, the tokenizer and the configuration, of which those beside the graph are preferred."""
    graphs = sorted(name for name in names if re.fullmatch(r"(onnx/)?[^/]+\.onnx", name))
    if not graphs:
        raise ClassifierError(
            f"{source} has no .onnx graph. Name an ONNX export of it, or a folder with one."
        )
    graphs = [name for name in graphs if name in ("model.onnx", "onnx/model.onnx")][:1] or graphs
    if len(graphs) > 1:
        raise ClassifierError(f"{source} has several graphs and no model.onnx. Name a folder with only one.")
    beside = graphs[0][: graphs[0].rfind("/") + 1]

    def find(wanted: str) -> str:
        for name in (beside + wanted, wanted):
            if name in names:
                return name
        raise ClassifierError(f"{source} has no {wanted}. Save it beside the graph.")

    return graphs[0], find(TOKENIZER), find(CONFIG)
