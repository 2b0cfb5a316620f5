"""The errors that reach users as one message instead of a traceback."""


class InputError(ValueError):
    """Bad input. The message names the file or key, the cause and the remedy."""


class SetupError(RuntimeError):
    """The machine lacks something that the simulator needs. The message says how to get it."""
