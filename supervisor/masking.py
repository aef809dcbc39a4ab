"""Finds secrets in text, and hides their values.

Every pattern either has a bounded length or consumes what it scanned, so the time is linear.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from supervisor.lazy_regex import lazy

MASK = "[masked]"
_NEAR, _NAME, _LONGEST_SECRET = 300, 80, 16_000  # characters
_SPACE = lazy(r"\s")
_PASSES = 4  # where two secrets touch, masking one can bring the other to light


class Secret(NamedTuple):
    start: int
    end: int
    kind: str
    sure: bool = True  # its own shape gives it away, rather than the name beside it


class _Setting(NamedTuple):
    name: str
    sign: str
    value: str
    following: str
    starts_line: bool


@cache
def _token(prefix: str, rest: str) -> re.Pattern[str]:
    """The boundary is tested after the prefix, because a pattern that opens with a literal is searched far faster.

    An escaped newline, a colour code and an encoded `=` end in a letter, but are boundaries too.
    """
    start = re.escape(prefix)
    return lazy(rf"{start}(?:(?<![A-Za-z0-9]{start})|(?<=(?:\\[nrt]|[\d\[]m|3D){start})){rest}", re.ASCII)


_TOKENS = [
    (kind, prefix, rest)
    for kind, prefixes, rest in (
        ("AWS access key", "AKIA ASIA", r"[A-Z0-9]{16}\b"),
        ("GitHub token", "gh", r"[pousr]_[A-Za-z0-9]{20,}+"),
        ("GitHub token", "github_pat_", r"\w{22,}+"),
        ("GitLab token", "glpat- glrt- gldt-", r"[\w-]{20,}+"),
        ("API key", "sk-", r"[\w-]{20,}+"),
        ("Stripe key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", r"[A-Za-z0-9]{16,}+"),
        ("Slack token", "xox", r"[abeprs]-[A-Za-z0-9-]{10,}+"),
        ("Slack token", "xapp-", r"\d-[A-Za-z0-9-]{10,}+"),
        ("Google key", "AIza ya29. GOCSPX-", r"[\w-]{28,}+"),
        ("npm token", "npm_", r"[A-Za-z0-9]{36,}+"),
        ("PyPI token", "pypi-Ag", r"[\w-]{30,}+"),
        ("API key", "hf_ gsk_ xai- pplx- r8_ dop_v1_ shpat_ lin_api_ sbp_ ntn_", r"[A-Za-z0-9]{30,}+"),
        ("SendGrid key", "SG.", r"[\w-]{16,32}+\.[\w-]{30,}+"),
        ("Vault token", "hvs.", r"[\w-]{24,}+"),
        ("age key", "AGE-SECRET-KEY-", r"[A-Z0-9]{50,}+"),
        ("JSON web token", "eyJ", r"[\w-]{8,}+(?:\.[\w-]{8,}+\.[\w-]*+)?"),
    )
    for prefix in prefixes.split()
]
_WEBHOOK = lazy(r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,}+)")
_URL_PASSWORD = lazy(r"://[^\s:/@\"'\[]{0,128}+:([^\s/\"'\\]{1,256})@(?=[\w\[])")
_CURL_USER = lazy(r"curl [^\n]{0,200}?(?<= )(?:-u|--user) [\"']?[\w.@-]{1,64}+:([^\s\"'\\]++)")
_KEY_BLOCK = lazy(r"-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----((?>[^-]++|-(?!----[BE]))*+)")
_KEY_LINE = lazy(r"(?>[^\n\\]++|\\(?![nr]))++|\\.")
_KEY_HEADER = lazy(r"Proc-Type:|DEK-Info:|Version:|Comment:")
_BASE64 = lazy(r"[A-Za-z0-9/=][A-Za-z0-9+/=]*+")

# These two run on a lower-case copy.
_HEADER = lazy(
    r"(?:authorization\\?[\"']?\]?[ \t]{0,4}[:=,][ \t]{0,4}\\?[\"']?(?P<scheme>(?:bearer|basic|token|apikey|bot) )?"
    r"|bearer )(?P<value>[\w.~+/=:-]++)"
)
_NAMED = lazy(
    r"(?P<word>pass(?:word|wd|phrase)?|pwd|secret|token|key|credentials?|auth)"
    r"(?:_(?:base|value|prod|dev|\d{1,2}))?(?:\\?[\"']\]?)?"
    r"(?P<sign>(?:: ?&?str(?:ing)?| string)?[ \t]{0,32}+(?::=|=>|=(?!=)|:(?!:))[ \t]{0,32}+| (?=[^\s-]))"
)
_NAME_WORDS = ("pass", "pwd", "secret", "token", "key", "credential", "auth")
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
_SECRET_KEY = lazy(r"(?:api|access|secret|private|account|auth|signing|encryption|master|license|app)[_.-]?key$")
_QUOTED = lazy(r"""b?(?:\\"([^"\\\n]*+)\\"|"((?>[^"\\\n]|\\.)*+)"|'((?>[^'\\\n]|\\.)*+)')""")
_BARE = lazy(
    r"(?:\x1b\[[\d;]{0,16}m)?(?P<open>[\"'])?(?P<value>"
    r"\w++[@#%^!][^\s\"'`\\,;&(\[\x1b]*+\([^\s\"'`\\\x1b]*+"  # brackets that are no call
    r"|[^\s\"'`\\,;&()\[\]{}<>\x1b]++)"
)
_LINE_PREFIX = lazy(r"(?:^|\n)[\W\d]*+\Z")  # indentation, and the marks of a diff or a numbered listing
_REFERENCE = lazy(r"\$[{(A-Za-z_]|#?\{|<|%[s(v]|\.{0,2}/[a-z.]+(?:/|$)|~/|https?:|[A-Z]+(?:_[A-Z0-9]+)+$|[\W_xX]*$")
_EXPRESSION = lazy(r"[*@:!]?[A-Za-z_]\w*+(?>(?:[?!]?\.|::|->)[A-Za-z_]\w*+)++[!?:]?|\w+\.(?:py|go|rs|[jt]s)\b.*")
_VARIABLE = lazy(r"[A-Za-z_-]++[.:?]?|[a-z]{1,4}\d|[\w-]*?(?i:password|secret|key)\d")
_KEYWORD = lazy(
    r"(?i:none|null|nil|undefined|true|false|yes|no|on|off|str|string|bytes|int|bool|boolean|number|any|unknown|text"
    r"|required|optional|await|lambda|value|inherit)"
)


def mask(text: str) -> str:
    """The text with each secret's value replaced. Lines are kept, and a second pass changes nothing."""
    for _ in range(_PASSES):
        pieces, done = [], 0
        for secret in find_secrets(text):
            pieces += [text[done : secret.start], MASK]
            done = secret.end
        if not pieces:
            break
        text = "".join([*pieces, text[done:]])
    return text


def is_secret_at(text: str, cut: int) -> bool:
    """Whether a secret, or what gives it away on either side, lies across this position. It reads only what is near."""
    start, farthest = max(cut - _NEAR, 0), max(cut - _LONGEST_SECRET, 0)
    # A key, or a long token such as a JSON web token, is known only by its start.
    key = text.rfind("-----BEGIN ", farthest, start + len("-----BEGIN "))
    word = max(farthest, text.rfind(" ", farthest, start) + 1)
    word = max(word, text.rfind("\n", word, start) + 1, text.rfind("\t", word, start) + 1)
    start = min(start, word, start if key < 0 else key)
    space = _SPACE.search(text, cut + _NEAR, cut + _LONGEST_SECRET)
    end = space.start() if space else cut + _LONGEST_SECRET
    return _is_near_secret(text[start:end], cut - start)


@lru_cache(maxsize=8)  # several rules cut the same words
def _is_near_secret(text: str, cut: int) -> bool:
    return any(found.start - _NAME <= cut < found.end + _NAME for found in find_secrets(text))


def find_secrets(text: str) -> list[Secret]:
    """In order, and without overlaps."""
    # Only ASCII is lowered, so that a position means the same in both.
    lower = text.encode(errors="surrogatepass").lower().decode(errors="surrogatepass")
    found = [*_tokens(text), *_in_headers(text, lower)]
    # Most text has none of these, and looking for a word is far quicker than for a pattern.
    found += _key_blocks(text) if "-----BEGIN " in text else ()
    found += _in_urls(text) if "://" in text or "hooks" in text or "curl " in text else ()
    found += _named(text, lower) if any(word in lower for word in _NAME_WORDS) else ()
    merged: list[Secret] = []
    for secret in sorted(found):
        if merged and secret.start <= merged[-1].end:
            last = merged.pop()
            secret = (last if last.sure else secret)._replace(start=last.start, end=max(last.end, secret.end))
        merged.append(secret)
    return merged


def looks_random(value: str, length: int) -> bool:
    """Long enough, and spelled as no word or identifier would be."""
    if len(value) < length or " " in value:
        return False
    if len(value) >= 20 and value.isalpha() and value.islower():
        return True
    return len(re.findall(r"\d[A-Za-z]|[A-Za-z]\d", value)) >= 2 or bool(re.search(r"[A-Za-z][_-]?\d{3}", value))


def _tokens(text: str) -> Iterator[Secret]:
    for kind, prefix, rest in [token for token in _TOKENS if token[1] in text]:
        for match in _token(prefix, rest).finditer(text):
            if prefix == "eyJ" and "." not in match[0]:
                continue
            if prefix == "sk-" and not re.search(r"[A-Za-z0-9]{16}|^sk-(?:ant|proj)-", match[0]):
                continue  # a name such as sk-learn-compatible-estimator
            yield Secret(*match.span(), kind)


def _key_blocks(text: str) -> Iterator[Secret]:
    """Line by line, since a key may be quoted, escaped, cut short or part of a diff."""
    for block in _KEY_BLOCK.finditer(text):
        closed = text.startswith("-----END", block.end())
        lines = [line for line in _KEY_LINE.finditer(text, *block.span(1)) if line[0] not in ("\\n", "\\r")]
        rows = [list(_BASE64.finditer(text, *line.span())) for line in lines if not _KEY_HEADER.search(line[0])]
        rows = [[run for run in row if not run[0].isdigit()] for row in rows]  # line numbers
        rows = [row for row in rows if row]
        for number, row in enumerate(rows):
            is_tail = closed and number >= len(rows) - 2 and len(row) == 1 and row[0][0] != "masked"
            if not is_tail and all(len(run[0]) < 16 for run in row):
                break
            first = next((run for run in row if len(run[0]) >= 16), row[0])
            yield Secret(first.start(), row[-1].end(), "private key")


def _in_urls(text: str) -> Iterator[Secret]:
    for kind, pattern in (("webhook", _WEBHOOK), ("password in a URL", _URL_PASSWORD), ("password", _CURL_USER)):
        for match in pattern.finditer(text):
            if not _is_placeholder(match[1]):
                yield Secret(*match.span(1), kind, sure=pattern is _WEBHOOK)


def _in_headers(text: str, lower: str) -> Iterator[Secret]:
    if "authorization" not in lower and "bearer " not in lower:
        return
    for match in _HEADER.finditer(lower):
        value = text[match.start("value") : match.end()]
        is_word = re.fullmatch(r"(?i:tokens?|header|scheme|credentials|authentication)[.:]?|[A-Z_]+", value)
        if (not is_word and len(value) >= 6) if match["scheme"] else looks_random(value, 12):
            yield Secret(*match.span("value"), "authorization header", sure=False)


def _named(text: str, lower: str) -> Iterator[Secret]:
    """Values of names such as `password`, `API_KEY` and `--token`."""
    done = 0
    for match in _NAMED.finditer(lower):
        if match.start() < done:
            continue
        behind = text[max(match.start() - 64, 0) : match.end("word")]
        lead = behind.rstrip(_NAME_CHARACTERS)
        name, sign = behind[len(lead) :], match["sign"]
        kind = _kind(name, match["word"])
        if not kind or (sign == " " and not name.startswith("--")):
            continue
        if quoted := _QUOTED.match(text, match.end(), match.end() + 4096):
            start, end = quoted.span(quoted.lastindex or 0)
            is_secret = _is_literal_secret(text[start:end], kind)
        elif bare := _BARE.match(text, match.end(), match.end() + 4096):
            start, end = bare.span("value")
            if bare["open"] or sign == ":":  # a string that was cut short, or a file's name before its line number
                is_secret = looks_random(bare["value"], 8) and not _EXPRESSION.fullmatch(bare["value"])
            else:
                setting = _Setting(name, sign, bare["value"], text[end : end + 1], bool(_LINE_PREFIX.search(lead)))
                is_secret = _is_bare_secret(setting, kind)
        else:
            continue
        if is_secret and not _is_placeholder(text[start:end]):
            yield Secret(start, end, kind, sure=False)
            done = end
        else:
            done = end - 256  # a short value may hold a setting of its own, as in `token: "password=…"`


def _kind(name: str, word: str) -> str:
    lower = name.lower()
    if word in ("pass", "pwd"):  # but not `bypass`, Go's `PASS:` or the shell's `PWD`
        return "password" if lower.endswith(("_pwd", "db_pass")) or name.endswith(("_PASS", "Pwd")) else ""
    if word == "key":
        return "key" if _SECRET_KEY.search(lower) else "token" if name.endswith("_KEY") else ""
    if word == "auth":
        return "token" if lower in ("auth", "_auth") or name.endswith("_AUTH") else ""
    return "password" if word.startswith("pass") else "secret" if word == "secret" else "token"


def _is_placeholder(value: str) -> bool:
    return value == MASK or bool(_REFERENCE.match(value[:200]))


def _is_literal_secret(value: str, kind: str) -> bool:
    if kind == "token":  # parsers have tokens too
        return looks_random(value, 8)
    if " " in value:  # a passphrase, unless it is a label or a message
        return kind == "password" and value.islower() and value == value.strip() and "pass" not in value
    return len(value) >= 3 and value.lower() not in ("password", "secret", "string", "true", "false")


def _is_bare_secret(setting: _Setting, kind: str) -> bool:
    """Without quotes, only the spelling tells a setting from code that passes a variable along."""
    name, sign, value, following, starts_line = setting
    is_argument = following in (",", ")")
    is_setting = sign in ("=", " ") and not is_argument
    if following in ("(", "[", "<", "{"):
        return False
    if _EXPRESSION.fullmatch(value):
        return looks_random(value, 24) or (is_setting and bool(re.search(r"\d[a-z]", value)))
    if looks_random(value, 12):
        return True
    if following == "]" or _KEYWORD.fullmatch(value):  # a test's parameter; a type or a switch
        return False
    if is_setting and name.isupper() and not (kind == "token" and name.endswith("_KEY")):
        return len(value) >= 3
    if kind == "token":
        return is_setting and looks_random(value, 6)
    if len(value) < 4:
        return False
    if not _VARIABLE.fullmatch(value):
        return is_setting or not (is_argument or following == ";")
    if sign == "=":
        return is_setting and value.lower() not in name.lower() and not re.search("passw|_key|_secret", value.lower())
    ends_line = following in ("", "\n", "\r")
    is_yaml = sign == ": " and starts_line and ends_line and not name.lower().startswith("test")
    return is_yaml and kind != "secret" and value.isalpha() and value.islower() and not re.search("passw|key", value)
