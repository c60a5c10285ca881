"""The one error that users are meant to see."""

_NO_MEMORY = ("out of memory", "allocate memory", "bad_alloc", "failed to map segment")


class UserError(ValueError):
    """Something the user can put right. The message names the cause and what to do."""


def is_out_of_memory(error: Exception) -> bool:
    """torch, FAISS and the loader each wrap it in a type of their own."""
    return isinstance(error, MemoryError) or any(words in str(error) for words in _NO_MEMORY)
