"""What a person can say of an image other than its class, and how `given` stores it."""

UNLABELLED, NO_CLASS, UNSURE = -1, -2, -3
NO_CLASS_WORD, UNSURE_WORD = "(none)", "(unsure)"
NOT_CLASSES = {NO_CLASS_WORD: NO_CLASS, UNSURE_WORD: UNSURE}
"""The code of each word, in lower case. A sheet may use any case."""
