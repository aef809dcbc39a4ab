from tests.hooks.support import context


def test_the_agent_hears_what_it_tried_before_its_third_edit(hooked):
    answers = [context(answer) or "" for answer in hooked.supervise().strike_out()]
    (told,) = [number for number, text in enumerate(answers) if "outlived a second fix" in text]
    assert answers[told].count("in shop/cart.py gave") == 2
    assert told == 8  # the prompt, then four hooks for each attempt: the last of the second
