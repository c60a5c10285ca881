"""Less arithmetic for a plain vision transformer whose output is its class token."""

from typing import Any

from timm.layers import Attention
from timm.models.vision_transformer import Block, VisionTransformer
from torch import Tensor, nn
from torch.nn import functional as F

from .int8 import Int8Linear


def has_shortcuts(network: Any) -> bool:
    return (
        type(network) is VisionTransformer
        and network.global_pool == "token"
        and len(network.blocks) > 2
        and all(type(block) is Block and type(block.attn) is Attention for block in network.blocks)
        and getattr(network.blocks[-1].attn, "gate", None) is None
    )


def take_shortcuts(network: Any, int8: bool, fused_attention: bool) -> None:
    """In place, for inference only. Without `int8` the output is the same."""
    for block in network.blocks:
        block.attn.fused_attn &= fused_attention
    last = network.blocks[-1]
    if int8:
        for name, layer in list(network.blocks[:-1].named_modules()):
            if isinstance(layer, nn.Linear):
                network.blocks.set_submodule(name, Int8Linear(layer.weight, layer.bias))
        last.attn.qkv = Int8Linear(last.attn.qkv.weight, last.attn.qkv.bias)
    network.blocks[-1] = ClassTokenBlock(last)


class ClassTokenBlock(nn.Module):
    """A last block, which need not update the patches."""

    def __init__(self, block: Any) -> None:
        super().__init__()
        self.block = block

    def forward(self, tokens: Tensor) -> Tensor:
        block, attention = self.block, self.block.attn
        heads = attention.qkv(block.norm1(tokens)).unflatten(2, (3, attention.num_heads, -1))
        query, key, value = heads.permute(2, 0, 3, 1, 4).unbind(0)
        seen = F.scaled_dot_product_attention(attention.q_norm(query[:, :, :1]), attention.k_norm(key), value)
        token = tokens[:, :1] + block.ls1(attention.proj(attention.norm(seen.transpose(1, 2).flatten(2))))
        return token + block.ls2(block.mlp(block.norm2(token)))
