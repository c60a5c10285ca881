"""The files in a zip, read where they lie."""

from contextlib import suppress
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile, ZipInfo

from ..errors import UserError

MOST_MEMBER_BYTES = 10**9
MOST_GROWTH = 100
_UTF8_FLAG = 0x800


class Member(str):
    """The location of a file in a zip."""

    archive: str
    size: int
    _zip: ZipFile
    _info: ZipInfo

    def __new__(cls, file: ZipFile, info: ZipInfo) -> "Member":
        self = super().__new__(cls, f"{file.filename}/{info.filename}")
        self.archive, self.size, self._zip, self._info = str(file.filename), info.file_size, file, info
        return self

    def read_bytes(self) -> bytes:
        if self.size > MOST_MEMBER_BYTES:
            raise UserError(f"too large for a file in a zip: over {MOST_MEMBER_BYTES // 10**9} GB; unzip it first")
        try:
            with self._zip.open(self._info) as file:
                return file.read(self.size)
        except Exception as error:  # Each kind of compression has errors of its own.
            raise UserError(f"can't be unzipped: {error}") from None


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def members(path: Path) -> dict[tuple[str, ...], Member]:
    """Every file, by the parts of its path."""
    try:
        file = ZipFile(path)  # It closes with the last of its members.
    except (BadZipFile, NotImplementedError, ValueError) as error:
        raise UserError(f"{path} is damaged or is not a zip ({error}). Copy or download it again.") from None
    infos = [info for info in file.infolist() if not info.filename.endswith(("/", "\\"))]
    if any(info.flag_bits & 1 for info in infos):
        raise UserError(f"{path} needs a password. Unzip it, and give the folder.")
    if (unpacked := sum(info.file_size for info in infos)) > max(MOST_MEMBER_BYTES, MOST_GROWTH * path.stat().st_size):
        raise UserError(
            f"{path} unpacks to {unpacked / 10**9:,.1f} GB, over {MOST_GROWTH} times its size. "
            "If you trust it, unzip it and give the folder."
        )
    return {parts: Member(file, info) for info in infos if (parts := _parts(info))}


def _parts(info: ZipInfo) -> tuple[str, ...]:
    name = info.filename
    if not info.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):  # macOS and Linux write UTF-8 without saying so.
            name = name.encode("cp437").decode()
    return tuple(part for part in PurePosixPath(name.replace("\\", "/").lstrip("/")).parts if part != "..")
