"""The blind check of the pipeline's result, and what its answers show. No guess of a single image leaves here."""

from dataclasses import asdict, replace
from typing import Any

from ..checking.record import CheckRecord
from ..errors import UserError
from ..review.summary import summarise
from .home import Home
from .images import Images
from .record import Record


class Checking:
    def __init__(self, home: Home, images: Images) -> None:
        self._home, self._images = home, images
        self.drawn: CheckRecord | None = None
        self.record: Record | None = None

    def reload(self) -> None:
        self.drawn, self.record = self._home.check() or (None, None)

    @property
    def answers(self) -> dict[str, str]:
        return self.record.sheet.labels if self.record else {}

    def sheet_for(self, path: str) -> Record:
        if not (self.drawn and self.record and path in self.drawn.paths):
            raise UserError(f"{path} is not an image of the check.")
        return self.record

    def sample(self) -> list[dict[str, Any]]:
        """In the order to answer it in."""
        number, paths = self._images.number, self.drawn.paths if self.drawn else []
        return [
            {"id": number[path], "path": path, "said": self.answers.get(path, "")} for path in paths if path in number
        ]

    def standing(self) -> dict[str, Any]:
        """Slow: it looks at whether the result still follows from the files."""
        self.reload()
        finished, error = self._home.finished(), self._home.error
        check = replace(self.drawn, answers=self.answers) if self.drawn else None
        current = bool(check and finished and check.is_about(finished.guesses))
        verdict, waiting = check.verdict if check else None, len(check.waiting) if check else 0
        summary = finished and summarise(
            finished.guesses, finished.estimate, verdict, current=current, error=error, waiting=waiting
        )
        figures = verdict and verdict.as_dict(error) | {"range": verdict.range, "answers": None}
        return {
            "fresh": finished is not None,
            "reported": bool(finished and finished.reported),
            "current": current,
            "aim": 1 - error,
            "waiting": waiting,
            "summary": summary and asdict(summary),
            "verdict": figures,
        }
