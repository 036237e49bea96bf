"""The one error that users are meant to see."""


class InputError(ValueError):
    """A file or spec cannot be used. The message names the cause and what to do about it."""

    def __str__(self) -> str:
        """The message. It may quote a value, whose zero bytes PostgreSQL could not store."""
        return super().__str__().replace("\0", "\ufffd")


class IdError(InputError):
    """A file's ids are blank or repeated, so the user must mend them or choose others."""
