"""A transformer's linear layers in 8-bit integers, through the oneDNN kernels that ship with PyTorch."""

import torch
from torch import Tensor, nn


class Int8Linear(nn.Module):
    """Rounds only how each patch differs from its image's mean token. That mean and the class token stay exact.

    Each token has a scale of its own, so nothing is calibrated and no image affects another.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        weight, bias = weight.detach(), None if bias is None else bias.detach()
        self.exact = weight, bias
        # Without VNNI a CPU adds neighbouring products in 16 bits, so a pair of weights may sum to 128 at most.
        reach = torch.maximum(weight.abs().amax(dim=1), (weight[:, ::2] + weight[:, 1::2]).abs().amax(dim=1))
        self.steps = reach.clamp(min=1e-12) / 127
        rounded = (weight / self.steps[:, None]).round_()
        self.packed = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), [256, weight.shape[1]])
        self.zero_points = torch.zeros(len(weight), dtype=torch.int64)
        self.sums = rounded.sum(dim=1) * self.steps

    def __reduce__(self) -> tuple[type, tuple]:
        return Int8Linear, self.exact  # Packed weights can't be copied or pickled.

    def forward(self, tokens: Tensor) -> Tensor:
        mean = tokens.mean(dim=1, keepdim=True)
        # Unlike nn.Linear, this sums alike for a batch of any size. Rounding would magnify a difference.
        exact = torch.ops.mkldnn._linear_pointwise(torch.cat([tokens[:, :1], mean], dim=1), *self.exact, "none", [], "")
        of_class, of_mean = exact.split(1, dim=1)
        offsets = tokens - mean
        low = offsets.amin(dim=2, keepdim=True)
        step = (offsets.amax(dim=2, keepdim=True) - low).clamp_(min=1e-12) / 255
        rounded = offsets.sub_(low - step / 2).mul_(1 / step).short().byte()  # Straight to bytes is four times slower.
        outputs = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, 0, self.packed, self.steps, self.zero_points, None, 1.0, 0, torch.float32, "none", [], ""
        )
        torch.addcmul(of_mean, outputs, step, out=outputs).addcmul_(low, self.sums)
        outputs[:, :1] = of_class
        return outputs
