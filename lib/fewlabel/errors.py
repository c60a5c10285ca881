"""The one error that users are meant to see, and notices."""

import sys

_NO_MEMORY = ("out of memory", "allocate memory", "bad_alloc", "failed to map segment")
# As the system, SQLite and NumPy put it.
_DISK_FULL = ("No space left", "disk is full", "quota exceeded", "disk I/O error", " requested and ")


class UserError(ValueError):
    """Something the user can put right. The message names the cause and what to do."""


def is_out_of_memory(error: Exception) -> bool:
    """torch, FAISS and the loader each wrap it in a type of their own."""
    return isinstance(error, MemoryError) or any(words in str(error) for words in _NO_MEMORY)


def is_disk_full(error: Exception) -> bool:
    return any(words in str(error) for words in _DISK_FULL)


def first_line(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200]


def notice(message: str) -> None:
    """Tell the user of something that does not stop the work."""
    print(message, file=sys.stderr)
