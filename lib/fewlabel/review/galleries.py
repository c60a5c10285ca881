"""Which images the page shows. There is a bound on their number, whatever the pool's size."""

from dataclasses import dataclass

import numpy as np

from ..storage.arrays import evenly
from .findings import Findings

MOST_CLASSES = 1000
FEATURED = 12
MOST_PER_END = 7
CLASS_PICTURES = 600
"""Classes after the featured ones get an equal share of this, and at least two."""
MOST_CLUSTERS = 20
PER_CLUSTER = 8


@dataclass(frozen=True)
class ClassGallery:
    label: int
    surest: np.ndarray
    least_sure: np.ndarray
    confidence: float
    """The mean, over the class."""


@dataclass(frozen=True)
class ClusterGallery:
    nearest: np.ndarray
    size: int
    label: int
    """Its commonest label, which `share` of its images have."""
    share: float


def class_galleries(findings: Findings) -> list[ClassGallery]:
    """The weakest classes first: by recall where it is known, and then by confidence."""
    count, rows = len(findings.classes), np.flatnonzero(~findings.unknown)
    labels, belief = findings.labels[rows], findings.belief[rows]
    members = np.split(rows[np.lexsort((-belief, labels))], findings.class_table["size"].cumsum()[:-1])
    with np.errstate(invalid="ignore"):  # A class with no label may get no image.
        confidence = np.bincount(labels, belief, count) / findings.class_table["size"]
    galleries = []
    for place, label in enumerate(
        np.lexsort((np.nan_to_num(confidence), findings.class_table["recall"]))[:MOST_CLASSES]
    ):
        per_end = MOST_PER_END if place < FEATURED else min(MOST_PER_END, max(1, CLASS_PICTURES // (2 * count)))
        surest, rest = np.split(members[label], [min(per_end, (len(members[label]) + 1) // 2)])
        galleries.append(ClassGallery(label, surest, rest[-per_end:], confidence[label]))
    return galleries


def cluster_galleries(findings: Findings) -> list[ClusterGallery]:
    """A spread of the clusters, in the order of their commonest labels."""
    clusters, galleries = findings.clusters, []
    order = np.lexsort((clusters.rank, clusters.cluster))
    for members in np.split(order, np.flatnonzero(np.diff(clusters.cluster[order])) + 1):
        votes = np.bincount(findings.labels[members])
        label = int(votes.argmax())
        galleries.append(ClusterGallery(members[:PER_CLUSTER], len(members), label, votes[label] / len(members)))
    galleries.sort(key=lambda gallery: (gallery.label, -gallery.size))
    return [galleries[index] for index in evenly(len(galleries), MOST_CLUSTERS)]


def unknown_gallery(findings: Findings) -> np.ndarray:
    """The rows that are flagged as of no known class, and that no person has answered; least confident first."""
    rows = np.flatnonzero(findings.unknown & ~findings.corrected.said)
    return rows[np.argsort(findings.belief[rows], kind="stable")]
