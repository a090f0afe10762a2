class InputError(Exception):
    """Something that the user can correct. The message names the cause and the next step.

    `field` is the run option at fault, so that a form can show the message beside it.
    """

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class Forbidden(InputError):
    """This user may not do that."""
