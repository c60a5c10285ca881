"""Test accuracy after `match`, from the labels that `fewlabel suggest` asks for and from random ones.

Each project is named after its set (see accuracy.py), and has run `extract`. This loads FAISS and torch
together, which macOS does not allow.
"""

from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer

from fewlabel.adaptation.domains import fit_adaptor
from fewlabel.clustering.apart import cluster_features
from fewlabel.clustering.kmeans import find_styles
from fewlabel.clustering.subset import select_subset
from fewlabel.features.views import Features
from fewlabel.inputs.manifest import Manifest
from fewlabel.inputs.sheets import read_labels
from fewlabel.inputs.truth import scored_rows
from fewlabel.matching.graph import Graph
from fewlabel.matching.labels import Labels
from fewlabel.matching.match import match_by_graph
from fewlabel.review.suggest import pick_helpful, pick_typical
from fewlabel.stages.project.layout import Project

PER_CLASS = 4


class Trial:
    """One set, with its true labels standing in for the user."""

    def __init__(self, root: Path, sheets: Path) -> None:
        data, self.params, self.sheets = root / "data", Project(root).params(), sheets
        self.pool, self.features = Manifest.read(data / "ingest" / "pool.csv"), Features.load(data / "extract" / "pool")
        self.truth = self.sheet("pool-truth.csv")
        rows, self.test_truth = scored_rows(data / "ingest", "test")
        self.test = Features.load(data / "extract" / "test").values[rows]
        self.classes = len(set(self.truth.values()))
        self.clusters, self.neighbours = cluster_features(self.features, self.params.cluster.count, self.classes)
        self.subset = select_subset(self.clusters, self.params.k, self.params.subset.split).rows
        self.styles = find_styles(self.features)

    def sheet(self, name: str) -> dict[int, str]:
        return self.pool.row_labels(read_labels(self.sheets / name, self.pool.paths))

    def match(self, rows: np.ndarray) -> tuple[tuple[float, int], np.ndarray, np.ndarray]:
        """(Accuracy, classes missed), the embedding and the logits. A missed class counts as all wrong."""
        given = np.full(len(self.features), -1)
        classes, given[rows] = np.unique([self.truth[row] for row in rows], return_inverse=True)
        adaptor = fit_adaptor(self.features, self.subset, given, self.styles)
        pool, test = (torch.from_numpy(adaptor.embed(values)[0]) for values in (self.features.values, self.test))
        graph, rounds = Graph(pool, self.neighbours), self.params.match.rounds
        matched, head = match_by_graph(pool, graph, self.clusters.cluster, self.subset, Labels(given), rounds)
        accuracy = 100 * np.mean(classes[head(test).argmax(dim=1).numpy()] == np.array(self.test_truth))
        return (accuracy, self.classes - len(classes)), pool.numpy(), matched.logits

    def compare(self, draw: int) -> dict[str, tuple[float, int]]:
        count, every, random = PER_CLASS * self.classes, np.arange(len(self.features)), np.random.default_rng(draw)
        typical = pick_typical(self.features, count, every[:0], draw)
        score, embedding, logits = self.match(typical)
        helpful = pick_helpful(embedding, logits, count, typical, draw)
        uniform, more = (random.choice(rows, count, replace=False) for rows in (every, np.delete(every, typical)))
        return {
            "uniformly random": self.match(uniform)[0],
            "class-balanced random": self.match(np.array(list(self.sheet(f"labels-{draw}.csv"))))[0],
            "suggested": score,
            "suggested, then random": self.match(np.union1d(typical, more))[0],
            "suggested, then suggested": self.match(np.union1d(typical, helpful))[0],
        }


def main(
    projects: list[Path], sets: Annotated[Path, typer.Option(help="The folder of the sets.")], draws: int = 3
) -> None:
    results = []
    for root in projects:
        trial = Trial(root, sets / root.name)
        results.append([trial.compare(draw) for draw in range(draws)])
    print(f"| Labels | {' | '.join(root.name for root in projects)} | Mean | Classes missed |")
    print("|---" * (len(projects) + 3) + "|")
    for name in results[0][0]:
        accuracy, missed = np.array([[run[name] for run in runs] for runs in results]).transpose(2, 0, 1)
        cells = " | ".join(f"{row.mean():.1f} ± {row.std():.1f}" for row in accuracy)
        print(f"| {name} | {cells} | {accuracy.mean():.1f} | {missed.sum():.0f} |")


if __name__ == "__main__":
    typer.run(main)
