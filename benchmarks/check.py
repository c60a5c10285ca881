"""How often a check's intervals hold the truth, and how wide they are, on simulated users.

python benchmarks/check.py RUN.npz ...    # each with `probabilities`, `truth` and `given`
"""

from collections import defaultdict
from pathlib import Path

import numpy as np
import typer
from scipy.stats import binomtest

from fewlabel.checking.check import Check
from fewlabel.checking.guesses import Guesses

RARE = 0.05
LOOKS = (20, 40, 60, 80, 100, 130, 160, 200, 250, 300, 400, 500)


def simulate(
    probabilities: np.ndarray, truth: np.ndarray, given: np.ndarray, n: int = 100, trials: int = 200
) -> dict[str, float]:
    """Means over `trials` checks of `n` images, and over as many users who look again until they like the bound."""
    classes = [str(label) for label in range(probabilities.shape[1])]
    paths = [str(row) for row in range(len(truth))]
    labels, confidences = probabilities.argmax(axis=1), probabilities.max(axis=1)
    guesses = Guesses(paths, classes, labels, confidences, np.zeros(len(truth), bool), given)
    right, confidences = (labels == truth)[guesses.open], confidences[guesses.open]
    shares = np.bincount(truth, minlength=len(classes)) / len(truth)
    # The hardest aim to be honest about: it is just missed by the whole pool, and met by the surest labels.
    error = max(1 - right.mean() - 1e-6, 1e-6)
    seen = defaultdict(list)
    for seed in range(trials):
        check = Check(guesses, max(n, LOOKS[-1]), seed)
        answers = [(path, classes[truth[int(path)]]) for path in check.paths]

        verdict = check.score(dict(answers[:n]))
        seen["covers accuracy"].append(verdict.low <= right.mean() <= verdict.high)
        seen["width of accuracy"].append(verdict.high - verdict.low)
        for label, name in enumerate(classes):
            _, low, high = verdict.shares[name]
            kind = "rare shares" if shares[label] <= RARE else "shares"
            seen[f"covers {kind}"].append(low - 1e-9 <= shares[label] <= high + 1e-9)
            alone = binomtest(sum(answer == name for _, answer in answers[:n]), n).proportion_ci(method="wilson")
            seen[f"width over Wilson's, {kind}"].append((high - low) / (alone.high - alone.low))
            for measure, table, among in (("precision", verdict.precision, labels), ("recall", verdict.recall, truth)):
                if rate := table[name]:
                    seen[f"covers {measure}"].append(
                        rate.low <= right[among[guesses.open] == label].mean() <= rate.high
                    )

        looks = [check.score(dict(answers[:count])) for count in LOOKS]
        seen["low holds at every look"].append(all(look.low <= right.mean() for look in looks))
        cuts = {look.threshold(error).confidence for look in looks} - {None}
        seen["threshold holds at every look"].append(all(1 - right[confidences >= cut].mean() <= error for cut in cuts))
    return {"accuracy": float(right.mean())} | {name: float(np.mean(values)) for name, values in sorted(seen.items())}


def main(runs: list[Path], n: int = 100, trials: int = 200) -> None:
    for path in runs:
        run = np.load(path)
        figures = simulate(run["probabilities"], run["truth"], run["given"], n, trials)
        print(f"{path.stem}: " + "; ".join(f"{name} {value:.3f}" for name, value in figures.items()), flush=True)


if __name__ == "__main__":
    typer.run(main)
