"""`fewlabel audit IMAGE`: what each stage made of one image."""

from pathlib import Path

import numpy as np
import torch

from fewlabel.adaptation.pseudo_labels import PseudoLabels
from fewlabel.clustering.clusters import Clusters
from fewlabel.clustering.subset import Subset
from fewlabel.errors import UserError
from fewlabel.features.partial import PartialView
from fewlabel.inputs.answers import NOT_CLASSES
from fewlabel.inputs.manifest import Manifest
from fewlabel.inputs.tables import read_csv
from fewlabel.matching.calibration import calibrate, guessed_rows
from fewlabel.matching.matched import Matched
from fewlabel.model.answers import Answers
from fewlabel.review.probe import adapted_probe
from fewlabel.storage.files import read_json

from ..project.checking import read_check
from ..project.layout import Project

NEAREST = 5


def tell_story(image: str) -> None:
    project = Project.here()
    data = project.data
    if not (data / "dymatch").exists():
        raise UserError("There is no result yet. Run `dvc repro`.")
    pool, classes = Manifest.read(data / "ingest" / "pool.csv"), read_json(data / "labels" / "classes.json")
    path = _find(image, pool, data / "ingest", project.locate(project.params().ingest.images).resolve())
    row, given = pool.row_of[path], np.load(data / "labels" / "given.npy")

    def verdict(probabilities: torch.Tensor | np.ndarray) -> str:
        return f"{classes[int(probabilities.argmax())]}, confidence {float(probabilities.max()):.3f}"

    clusters = Clusters.load(data / "cluster" / "clusters.safetensors")
    subset = Subset.load(data / "subset" / "subset.safetensors")
    pseudo = PseudoLabels.load(data / "dam" / "pseudo_labels.safetensors")
    embedding = torch.from_numpy(np.load(data / "dam" / "embedding.npy", mmap_mode="c"))
    matched = Matched.load(data / "match" / "matched.safetensors")
    final = Answers.load(data / "dymatch" / "pool.safetensors")
    logits, size = torch.from_numpy(matched.logits), int((clusters.cluster == clusters.cluster[row]).sum())
    first = calibrate(logits, guessed_rows(given, matched.unknown), float(matched.accuracy))[1]
    named, weights = adapted_probe(embedding.numpy(), given)
    probed = np.zeros(len(classes))
    probed[named] = (embedding[row] @ torch.from_numpy(weights)).softmax(dim=0).numpy()
    said = {code: word for word, code in NOT_CLASSES.items()} | dict(enumerate(classes))
    story = {
        "labels": f"given as {said[given[row]]}" if given[row] in said else "none given",
        "cluster": f"cluster {clusters.cluster[row]}, rank {clusters.rank[row] + 1} of {size} from its centre",
        "subset": "in the source" if row in subset.source else "in the target" if row in subset.target else "not in it",
        **_look(data / "look" / "view.safetensors", row),
        "dam": f"domain {pseudo.domain[row]}, pseudo-label {pseudo.cluster[row]}"
        + f"; a probe says {verdict(probed)}" * (len(named) > 1),
        "match": verdict(first[row]),
        "dymatch": verdict(final.probabilities[row]) + ("; it seems to be of no known class" * int(final.unknown[row])),
    }
    if (check := read_check(project)) and (word := check.answers.get(pool.names[row])):
        story["check"] = f"answered as {word}"
    print(path, *(f"  {stage:9}{text}" for stage, text in story.items()), "Nearest labelled images:", sep="\n")
    others = torch.from_numpy(np.setdiff1d(np.flatnonzero(given >= 0), [row]))
    similarities, order = (embedding[others] @ embedding[row]).topk(min(NEAREST, len(others)))
    for similarity, other in zip(similarities.tolist(), others[order].tolist(), strict=True):
        print(f"  {similarity:5.2f}  {classes[given[other]]}  {pool.names[other]}")


def _look(view: Path, row: int) -> dict[str, str]:
    if not view.exists():
        return {}
    return {"look": "seen by the second model" if row in PartialView.load(view).rows else "not seen, so inferred"}


def _find(image: str, pool: Manifest, ingest: Path, images: Path) -> str:
    """By its path in the predictions, by its path on disk, or by its file name."""

    on_disk = Path(image).parent.resolve() / Path(image).name
    typed = on_disk.relative_to(images).as_posix() if on_disk.is_relative_to(images) and on_disk.exists() else image

    def among(paths: list[str]) -> list[str]:
        return [typed] if typed in paths else [path for path in paths if path.endswith(f"/{typed}")]

    found = among(pool.paths)
    if len(found) == 1:
        return found[0]
    if found:
        raise UserError(f"{image} could be {' or '.join(found[:NEAREST])}. Give more of its path.")
    reasons = {line["path"]: line["reason"] for line in read_csv(ingest / "skipped.csv")}
    for path in among(list(reasons)):
        raise UserError(f"{path} was skipped: {reasons[path]}")
    raise UserError(f"{image} is not in the pool. data/ingest/pool.csv lists the images that are.")
