"""The error for a user's mistake."""

__all__ = ["InputError"]


class InputError(ValueError):
    """An argument, option or file that cannot be used. The message names the cause and the remedy."""
