"""Options and operands of a program, as far as they can be told apart without its manual."""

from collections.abc import Collection, Sequence


def operands(args: Sequence[str], valued: Collection[str] = ()) -> list[str]:
    """What is left without the options. Those in `valued` take the next word with them."""
    found, skip = [], False
    for arg in args:
        if skip:
            skip = False
        elif arg.startswith("-"):
            skip = arg in valued
        else:
            found.append(arg)
    return found


def after_options(args: Sequence[str], valued: Collection[str] = ()) -> list[str]:
    """From the first operand on."""
    at = 0
    while at < len(args) and args[at].startswith("-") and args[at] != "-":
        at += 2 if args[at] in valued else 1
        if args[at - 1 : at] == ["--"]:
            break
    return list(args[at:])


def values(args: Sequence[str], names: Collection[str]) -> list[str]:
    """Of every `--name value` and `--name=value`."""
    found: list[str] = []
    for at, arg in enumerate(args):
        name, equals, value = arg.partition("=")
        if name in names:
            found += [value] if equals else args[at + 1 : at + 2]
    return found


def has(args: Sequence[str], names: Collection[str]) -> bool:
    return bool(names) and any(arg.partition("=")[0] in names or arg in names for arg in args if arg[:1] == "-")


def has_letter(args: Sequence[str], letter: str) -> bool:
    """Among short options, which may be written together: `-pi.bak`."""
    return any(arg[:1] == "-" and arg[1:2] != "-" and letter in arg.partition(".")[0] for arg in args)
