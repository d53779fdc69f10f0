"""The transformer as it is trained. `injection/graph.py` builds the same model for onnxruntime."""

import torch
from torch import Tensor, nn
from transformers import AutoModel

from gatewright.detectors.injection.graph import HEADS, LAYERS, LOWER_LAYERS
from gatewright.detectors.training.pretrained import BASE


class Layer(nn.Module):
    def __init__(self, pretrained: nn.Module) -> None:
        super().__init__()
        attention = pretrained.attention.self
        shrink = attention.attention_head_size**-0.5
        self.qkv = nn.Linear(attention.all_head_size, 3 * attention.all_head_size)
        for name in ("weight", "bias"):
            query, key, value = (
                getattr(each, name) for each in (attention.query, attention.key, attention.value)
            )
            setattr(self.qkv, name, nn.Parameter(torch.cat([query * shrink, key, value])))
        self.mix = pretrained.attention.output.dense
        self.mix_norm = pretrained.attention.output.LayerNorm
        self.up = pretrained.intermediate.dense
        self.down = pretrained.output.dense
        self.norm = pretrained.output.LayerNorm

    def forward(self, hidden: Tensor, padding: Tensor) -> Tensor:
        queries, keys, values = self.qkv(hidden).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        scores = queries @ keys.transpose(-1, -2)
        attended = torch.softmax(scores + padding[:, None, None, :].to(scores.dtype), -1) @ values
        hidden = self.mix_norm(hidden + self.mix(attended.transpose(1, 2).flatten(2)))
        return self.norm(hidden + self.down(nn.functional.gelu(self.up(hidden))))


class Head(nn.Linear):
    def forward(self, hidden: Tensor, padding: Tensor) -> Tensor:
        logits, shares = super().forward(hidden).float().unbind(-1)
        return (torch.softmax(shares + padding, -1) * logits).sum(-1)


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        torch.manual_seed(0)
        pretrained = AutoModel.from_pretrained(BASE)
        embeddings = pretrained.embeddings
        positions = embeddings.position_embeddings.weight + embeddings.token_type_embeddings.weight[0]
        # These are not trained, so that words that training never saw keep their meaning.
        self.register_buffer("words", embeddings.word_embeddings.weight.detach())
        self.register_buffer("positions", positions.detach())
        self.norm = embeddings.LayerNorm.requires_grad_(False)
        self.layers = nn.ModuleList(map(Layer, pretrained.encoder.layer[:LAYERS]))
        self.early_head = Head(pretrained.config.hidden_size, 2)
        self.head = Head(pretrained.config.hidden_size, 2)

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of the early head, and of the last one."""
        padding = (ids == 0) * -1e4
        hidden = self.norm(self.words[ids] + self.positions[: ids.shape[1]])
        for layer in self.layers[:LOWER_LAYERS]:
            hidden = layer(hidden, padding)
        early = self.early_head(hidden, padding)
        for layer in self.layers[LOWER_LAYERS:]:
            hidden = layer(hidden, padding)
        return early, self.head(hidden, padding)
