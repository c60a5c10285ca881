"""The accuracy to expect."""

from dataclasses import dataclass
from math import ceil, floor, isnan


@dataclass(frozen=True)
class Estimate:
    """Of the labels that were guessed, from 0 to 1."""

    accuracy: float
    low: float
    high: float
    chance: float

    @property
    def hopeless(self) -> bool:
        """Whether the labels predict each other hardly better than chance."""
        return self.accuracy < self.chance + 0.15 * (1 - self.chance)

    @property
    def may_be_chance(self) -> bool:
        """Whether the labels are too few, or agree too little, to rule that out."""
        return self.low <= self.chance

    def __str__(self) -> str:
        """Such as `87% (likely 78 to 93%)`."""
        best = f"{min(round(100 * self.accuracy), 99)}%"
        return best if isnan(self.low) else f"{best} (likely {floor(100 * self.low)} to {ceil(100 * self.high)}%)"
