"""The errors that a command shows as one line."""


class InputError(ValueError):
    """A bad flag or file. The message says what was expected, what came, and where."""


class RunError(RuntimeError):
    """Good input, but the work could not be finished."""
