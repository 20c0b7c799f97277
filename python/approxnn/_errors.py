from approxnn._results import Result


class Error(Exception):
    """The base of Approx's errors."""


class BadInput(Error, ValueError):
    """A model or an argument cannot be used. The message names the cause and the way out."""


class MachineFailure(Error, RuntimeError):
    """No such device, no memory, or a write failed."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a call. `result` has every query's sound answer so far."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result
