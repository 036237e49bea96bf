"""The one error that users are meant to see."""


class InputError(ValueError):
    """A file or spec cannot be used. The message names the cause and what to do about it."""
