import pytest

from supervisor.ui.keys import usable_keys


@pytest.mark.parametrize(
    ("written", "key"),
    [("Ctrl+T", "ctrl+t"), ("F5", "f5"), ("Shift+z", "Z"), ("Z", "Z"), ("!", "exclamation_mark"), ("z, F2", "z,f2")],
)
def test_a_key_may_be_written_in_any_case(written, key):
    assert usable_keys({"help": written}) == ({"help": key}, [])


@pytest.mark.parametrize("written", ["crtl+t", "ctrl+", "", "ctrl-t", "zzz", "z,"])
def test_a_bad_key_is_reported(written):
    assert usable_keys({"help": written}) == ({}, [f"keys.help is ignored: {written!r} is no key"])


def test_newer_keys_give_way_to_an_older_config():
    keys, problems = usable_keys({"next-file": "right_square_bracket", "verify": "a"})
    assert not problems
    assert (keys["verify"], keys["agent"]) == ("a", "A")
    assert "right_square_bracket" not in keys["next-hunk"]
