"""One clear message, and no traceback, for faults that are not ours."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from fewlabel.errors import UserError, is_disk_full, is_out_of_memory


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
        if is_disk_full(error):
            sys.exit("Error: the disk is full. Free some space and run again; finished work is kept.")
        if isinstance(error, sqlite3.DatabaseError):
            sys.exit(f"Error: a cache in .fewlabel can't be used ({error}). Check that the folder is writable.")
        if isinstance(error, OSError) and error.filename:
            sys.exit(f"Error: {error.strerror}: {error.filename}")
        raise
