"""The tables, one module for each language."""

from supervisor.rules.signs.languages import (
    chinese,
    english,
    french,
    german,
    japanese,
    korean,
    portuguese,
    russian,
    spanish,
)

LANGUAGES = tuple(
    module.TABLE for module in (english, chinese, japanese, korean, spanish, portuguese, french, german, russian)
)
