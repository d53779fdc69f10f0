"""Loads a user's policy with its layers, from the bottom up."""

from collections.abc import Sequence

from gatewright.policies.language.loader import load_rulebook
from gatewright.policies.language.rules import Loaded
from gatewright.policies.language.sources import Sources
from gatewright.policies.layers.files import Layer
from gatewright.policies.layers.merging import labelled, laid_over


def load_stack(reference: str, layers: Sequence[Layer], sources: Sources) -> Loaded:
    """Loads all but projects' layers, whose faults must not fail the load. Raises `PolicyError`."""
    stack = None
    for layer in layers:
        if layer.name != "project":
            loaded = labelled(load_rulebook(str(layer.path), sources, stack), layer.name)
            stack = laid_over(stack, loaded, layer.name) if stack else loaded
    own = load_rulebook(reference, sources, stack)
    return laid_over(stack, own, "user") if stack else own
