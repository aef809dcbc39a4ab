"""A shell command as a flat list of simple commands, in the order they run."""

from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

from msgspec import Struct, field

from supervisor.lazy_regex import pattern, words

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

MAX_LENGTH = 100_000
MAX_HEREDOC = 30_000
MAX_OPERATORS = 1500
MAX_COMMANDS = 400
MAX_DEPTH = 150
MAX_VALUE = 2000

# Most commands are words, whole quoted strings and operators between blanks: these need no grammar.
_PLAIN_TOKEN = r"""[\w./=:@,+%*~-]++|'[^']*+'|"[^"$`\\]*+"|&&|\|\|?+|2>&1|2>/dev/null"""
_PLAIN = pattern(rf"(?>(?:{_PLAIN_TOKEN})(?: ++|\Z))++")
_TOKEN = pattern(r"""'[^']*'|"[^"]*"|\S+""")
_KEYWORDS = words("export if for while until case function unset declare local readonly typeset select")
# The grammar loses its way at `<<EOF 2>&1 | tail`; with the redirect first it does not.
_LATE_REDIRECT = pattern(r"""(<<-? ?['"]?\w{1,40}['"]?) (2>&1|2> ?/dev/null)""")
_HEREDOC = pattern(r"""(?<!<)<<-? ?['"\\]?([A-Za-z_]\w{0,40})""")
_OPERATOR = pattern(r"[|()]")
_ESCAPED = pattern(r"\\(.|\n)")
_ESCAPED_IN_QUOTES = pattern(r'\\([$`"\\])')
_JOINTS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", ";": ";", "&": ";"}
_BRANCHING = words(
    "if_statement while_statement for_statement c_style_for_statement case_statement negated_command "
    "function_definition"
)
_SUBSTITUTIONS = words("command_substitution process_substitution")
_REDIRECTS = words("file_redirect heredoc_redirect herestring_redirect")


class Simple(Struct):
    words: list[str]
    joint: str = ";"  # the operator before it
    writes: list[str] = field(default_factory=list)  # where its output is redirected
    stdin: str = ""  # a heredoc's or here-string's text
    source: str = ""  # the file that its input comes from
    hidden: bool = False  # its standard output goes to a file or a variable
    muted: bool = False  # so does its standard error
    loose: bool = False  # in a branch, a loop or a substitution: the exit status says nothing sure about it
    background: bool = False
    shells: tuple[int, ...] = ()  # the subshells around it, each of which keeps its own `cd`


def parse(command: str) -> list[Simple]:
    plain = len(command) <= MAX_LENGTH and _PLAIN.fullmatch(command)
    return (plain and _plain(command)) or _parsed(_tamed(command))


def _plain(command: str) -> list[Simple]:
    """Nothing if it turns out to need the grammar."""
    found = [Simple([])]
    for token in _TOKEN.findall(command):
        simple = found[-1]
        if not simple.words and (token in _KEYWORDS or token in _JOINTS or "=" in token or ">" in token):
            return []
        if token in _JOINTS:
            found.append(Simple([], token))
        elif token == "2>/dev/null":
            simple.muted = True
            simple.writes.append("/dev/null")
        elif token != "2>&1":
            simple.words.append(token[1:-1] if token[0] in "'\"" else token)
    return found[:MAX_COMMANDS] if found[-1].words else []


def _parsed(command: str) -> list[Simple]:
    if "<<" in command:
        command = _LATE_REDIRECT.sub(r"\2 \1", command)
    source = command.encode(errors="replace")
    walk = _Walk(source)
    walk.children(_parser().parse(source).root_node, 0)
    return walk.found


def _tamed(command: str) -> str:
    """The parser's time and memory grow with the square of the operators, so it gets a bounded number.

    A large heredoc is trimmed first, so that what follows it is still read.
    """
    if len(command) <= MAX_LENGTH and sum(map(command.count, "|()")) <= MAX_OPERATORS:
        return command
    kept, end, room, allowed = [], "", 0, MAX_OPERATORS
    for line in command.split("\n"):
        if end and line.strip() != end:
            kept += [line[:room].replace("|", " ").replace(")", " ").replace("$(", "(")] if room > 0 else []
            room -= len(line) + 1
        elif excess := next(islice(_OPERATOR.finditer(line), allowed, None), None):
            kept.append(line[: excess.start()])
            break
        else:
            opened = None if end else _HEREDOC.search(line)
            end, room = opened[1] if opened else "", MAX_HEREDOC
            allowed -= sum(map(line.count, "|()"))
            kept.append(line)
    return "\n".join(kept)[:MAX_LENGTH]


@cache
def _parser() -> "Parser":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


class _Walk:
    """Operators are read left to right, because the grammar nests redirects and pipes unlike the shell."""

    def __init__(self, source: bytes) -> None:
        self.source = source
        self.found: list[Simple] = []
        self.variables: dict[str, str] = {}
        self.joint = ";"
        self.shells: tuple[int, ...] = ()

    def children(self, node: "Node", depth: int) -> None:
        start = len(self.found)
        for child in node.children:
            if child.type == "&":
                for simple in self.found[start:]:
                    simple.background = True
            start = len(self.found)
            self.visit(child, depth + 1)

    def visit(self, node: "Node", depth: int) -> None:
        kind, start = node.type, len(self.found)
        if depth > MAX_DEPTH or start >= MAX_COMMANDS or kind == "heredoc_body":
            return
        if kind in _JOINTS:
            self.joint = _JOINTS[kind]
        elif kind == "command":
            self.command(node, depth)
        elif kind == "redirected_statement":
            self.redirected(node, depth)
        elif kind == "variable_assignment":
            name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
            if name and value:
                self.variables[self.text(name)] = self.word(value, depth)[:MAX_VALUE]
            self.add(Simple([":"]))
        elif kind == "test_command":
            self.add(Simple(["test"]))
        elif kind == "subshell" or kind in _SUBSTITUTIONS:
            outer, self.shells = self.shells, (*self.shells, node.start_byte)
            joint = self.joint
            self.children(node, depth)
            self.shells = outer
            if kind != "subshell":
                self.joint = joint
                for simple in self.found[start:]:
                    simple.loose = simple.hidden = True
        elif node.child_count:
            self.children(node, depth)
            if kind in _BRANCHING:
                for simple in self.found[start:]:
                    simple.loose = True

    def add(self, simple: Simple) -> None:
        simple.joint, simple.shells, self.joint = self.joint, self.shells, ";"
        self.found.append(simple)

    def command(self, node: "Node", depth: int) -> None:
        simple = Simple([])
        for child in node.children:
            kind = child.type
            if kind in _REDIRECTS:
                self.redirect(child, [simple], depth)
            elif kind == "subshell":  # `time (a; b)`
                self.visit(child, depth + 1)
                return
            elif kind == "command_name":
                name = self.word(child.children[0], depth) if child.child_count else ""
                simple.words += name.split() if self.text(child).startswith("$") and "$" not in name else [name]
            elif kind != "variable_assignment":
                simple.words.append(self.word(child, depth))
        if simple.words:
            self.add(simple)

    def redirected(self, node: "Node", depth: int) -> None:
        start, targets = len(self.found), None
        for child in node.children:
            if child.type not in _REDIRECTS:
                self.visit(child, depth + 1)
                continue
            if targets is None:
                if len(self.found) == start:
                    self.add(Simple([":"]))
                grouped = node.children[0].type not in ("command", "list", "pipeline")
                targets = self.found[start:] if grouped else self.found[-1:]
            self.redirect(child, targets, depth + 1)

    def redirect(self, node: "Node", targets: list[Simple], depth: int) -> None:
        last, parts = targets[-1], node.children
        if node.type == "herestring_redirect":
            last.stdin = self.word(parts[-1], depth)
        elif node.type == "heredoc_redirect":
            for part in parts:
                if part.type == "heredoc_body":
                    last.stdin = self.text(part)
                elif part.type in _REDIRECTS:
                    self.redirect(part, targets, depth + 1)
                else:
                    self.visit(part, depth + 1)
        elif named := [self.word(part, depth) for part in node.children_by_field_name("destination")]:
            last.words += named[1:]
            number = self.text(parts[0]) if parts[0].type == "file_descriptor" else ""
            operator = parts[1 if number else 0].type
            if operator == "<":
                last.source = named[0]
            if ">" not in operator or named[0] in ("/dev/stderr", "/dev/stdout"):
                return
            to_stream = operator == ">&" and (named[0].isdigit() or named[0] == "-")
            if not to_stream:
                last.writes.append(named[0])
            for simple in targets:
                if to_stream:
                    simple.muted |= number == "2" and simple.hidden
                else:
                    simple.hidden |= number in ("", "1")
                    simple.muted |= number == "2" or "&" in operator

    def word(self, node: "Node", depth: int) -> str:
        """Without its quotes, and with the variables that this command set. Other expansions stay as written."""
        kind, text = node.type, self.text(node)
        if kind == "word":
            return _ESCAPED.sub(r"\1", text) if "\\" in text else text
        if kind == "raw_string":
            return text[1:-1]
        if kind == "ansi_c_string":
            return text[2:-1]
        if kind in ("simple_expansion", "expansion"):
            return self.variables.get(text.strip("${}"), text)
        if kind in _SUBSTITUTIONS:
            self.visit(node, depth + 1)
        elif kind == "concatenation" and depth < MAX_DEPTH:
            return "".join(self.word(part, depth + 1) for part in node.children)
        elif kind == "string":
            return self.string(node, depth) if "$" in text or "`" in text else _unescaped(text[1:-1])
        return text

    def string(self, node: "Node", depth: int) -> str:
        pieces, at = [], node.start_byte + 1
        for part in node.named_children:
            if part.type != "string_content":
                # An expansion's node can take in the blanks before it.
                text = self.text(part)
                blanks = text[: len(text) - len(text.lstrip())]
                value = self.variables.get(text.strip("${} \n")) if "expansion" in part.type else None
                before = _unescaped(self.source[at : part.start_byte].decode(errors="replace"))
                pieces += [before, self.word(part, depth + 1) if value is None else blanks + value]
                at = part.end_byte
        return "".join(pieces) + _unescaped(self.source[at : node.end_byte - 1].decode(errors="replace"))

    def text(self, node: "Node") -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")


def _unescaped(text: str) -> str:
    return _ESCAPED_IN_QUOTES.sub(r"\1", text) if "\\" in text else text
