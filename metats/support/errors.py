"""The errors that we raise on purpose. Any other that reaches the command line is a bug."""


class BadInputError(Exception):
    """The user can mend it, and the message says how."""


class InputError(BadInputError, ValueError):
    pass


class InputTypeError(BadInputError, TypeError):
    pass


class RunError(RuntimeError):
    """The input was sound, but the work failed. The message says where."""
