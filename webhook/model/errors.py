"""What is wrong with an input, and where."""

from dataclasses import dataclass


class InputError(Exception):
    """Input that cannot be used. The message is one line for the person who supplied it."""

    def __init__(self, message: str, *, field: str = "", file: str | None = None, line: int | None = None) -> None:
        super().__init__(f"{field}: {message}" if field else message)
        self.message, self.field, self.file, self.line = message, field, file, line

    def located(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: {self}" if self.file else str(self)


class UnreadableProfileError(InputError):
    """A project can store one, and it must cost only that project's Shoots."""


class ForbiddenProfileError(UnreadableProfileError):
    """The user may not read it."""


@dataclass(frozen=True, slots=True)
class Problem:
    """A field that was left out of an otherwise usable object."""

    field: str
    message: str

    @property
    def pool_index(self) -> int | None:
        index = self.field.removeprefix("spec.provider.workers[").partition("]")[0]
        return int(index) if index.isdecimal() else None
