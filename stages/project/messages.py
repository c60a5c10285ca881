"""One clear message, and no traceback, for faults that are not ours."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from fewlabel.errors import UserError, is_out_of_memory

# As the system, SQLite and NumPy put it.
_DISK_FULL = ("No space left", "disk is full", "quota exceeded", "disk I/O error", " requested and ")


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        print("Stopped. Run the same command to carry on.", file=sys.stderr)
        sys.exit(130)
    except Exception as error:
        if is_out_of_memory(error):
            sys.exit(
                "Error: out of memory. Close other programs, or lower dymatch.unlabelled, "
                "dymatch.size or extract.size, and run again."
            )
        if any(words in str(error) for words in _DISK_FULL):
            sys.exit("Error: the disk is full. Free some space and run again; finished work is kept.")
        if isinstance(error, sqlite3.DatabaseError):
            sys.exit(f"Error: a cache is damaged ({error}). Delete the .fewlabel folder and run again.")
        if isinstance(error, OSError) and error.filename:
            sys.exit(f"Error: {error.strerror}: {error.filename}")
        raise
