"""The one error that users are meant to see."""


class UserError(ValueError):
    """Something the user can put right. The message names the cause and what to do."""
