"""Text that names options, which Python and the command line each spell in their own way."""

import shlex
from collections.abc import Iterable, Sequence
from functools import reduce
from string import Formatter
from typing import Self


class Message(str):
    """Text as a Python user should read it, with the command line's wording and the options that it names.

    Adding text to either side keeps all three, so an `InputError` can carry them to the command line.
    """

    command_line: str
    options: tuple[str, ...]

    def __new__(cls, python: str, command_line: str = "", options: Iterable[str] = ()) -> Self:
        """Make the message."""
        message = super().__new__(cls, python)
        message.command_line = command_line
        message.options = tuple(options)
        return message

    @classmethod
    def joined(cls, parts: Iterable[str]) -> "Message":
        """Return the parts end to end."""
        return reduce(cls.__add__, parts, cls(""))

    def __add__(self, other: str) -> "Message":
        options = (*self.options, *getattr(other, "options", ()))
        return Message(f"{self}{other}", self.command_line + for_command_line(other), options)

    def __radd__(self, other: str) -> "Message":
        return Message(f"{other}{self}", other + self.command_line, self.options)


def for_command_line(text: str) -> str:
    """Return the command line's wording of any text."""
    return text.command_line if isinstance(text, Message) else text


def flag(option: str) -> str:
    """Return the command line's name for an option."""
    return "--" + option.replace("_", "-")


def advice(template: str) -> Message:
    """Spell the options in a sentence of ours: ``{Layout.sheet}`` for a field, ``{out}`` for an argument."""
    message = Message("")
    for text, placeholder, _, _ in Formatter().parse(template):
        message += text
        if placeholder:
            owner, _, name = placeholder.rpartition(".")
            message += Message(f"{owner}({name}=...)" if owner else f"{name}=", flag(name), [name])
    return message


def answer(condition: str, **fields: str | Sequence[str]) -> Message:
    """Return a line that gives one answer to a question, as fields of a `Layout` that can be pasted."""
    given = {
        name: value if isinstance(value, str) else list(value) for name, value in fields.items() if value
    }
    words = []
    for name, value in given.items():
        # Commas separate a list's items, so a pattern stands in for a comma inside one.
        words += [
            flag(name),
            value if isinstance(value, str) else ",".join(item.replace(",", "*") for item in value),
        ]
    arguments = ", ".join(f"{name}={value!r}" for name, value in given.items())
    return Message(
        f"\n{condition}, use: Layout({arguments})", f"\n{condition}, add: {shlex.join(words)}", given
    )
