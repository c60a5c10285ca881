"""The Wide ResNets (Zagoruyko and Komodakis, 2016) that DYMatch trains from scratch."""

from itertools import pairwise

from torch import Tensor, nn

from .names import STAGE_WIDTHS

SLOPE = 0.1


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.activate = _activation(inputs)
        self.residual = nn.Sequential(
            _convolution(inputs, outputs, 3, stride), _activation(outputs), _convolution(outputs, outputs, 3)
        )
        self.shortcut = _convolution(inputs, outputs, 1, stride) if inputs != outputs else None

    def forward(self, images: Tensor) -> Tensor:
        activated = self.activate(images)
        return self.residual(activated) + (self.shortcut(activated) if self.shortcut else images)


def wide_resnet(name: str) -> nn.Sequential:
    """Images to pooled features."""
    widths = STAGE_WIDTHS[name]
    blocks = (int(name.split("-")[1]) - 4) // (2 * len(widths))  # In each stage, from the depth in the name.
    layers: list[nn.Module] = [_convolution(3, 16, 3)]
    for stage, (inputs, outputs) in enumerate(pairwise((16, *widths))):
        layers.append(Block(inputs, outputs, stride=2 if stage else 1))
        layers += [Block(outputs, outputs, stride=1) for _ in range(blocks - 1)]
    return nn.Sequential(*layers, _activation(widths[-1]), nn.AdaptiveAvgPool2d(1), nn.Flatten())


def _convolution(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False)
    nn.init.kaiming_normal_(layer.weight, SLOPE, mode="fan_out")
    return layer


def _activation(width: int) -> nn.Sequential:
    return nn.Sequential(nn.BatchNorm2d(width), nn.LeakyReLU(SLOPE, inplace=True))
