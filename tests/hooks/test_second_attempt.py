from tests.hooks.support import context


def test_the_agent_hears_what_it_tried_before_its_third_edit(hooked):
    answers = [context(answer) or "" for answer in hooked.supervise().strike_out()]
    (told,) = [number for number, text in enumerate(answers) if "outlived a second fix" in text]
    assert answers[told].count("in shop/cart.py gave") == 2
    assert told == 8  # the prompt, then four hooks for each attempt: the last of the second


def test_the_prompt_that_brings_a_problem_back_twice_carries_what_was_tried(hooked):
    hooked.supervise().fire("prompt", prompt="The total is wrong")
    told = []
    for _ in range(3):
        hooked.edit()
        told.append(context(hooked.fire("prompt", prompt="It is still wrong")) or "")
    assert (told[0], told[2]) == ("", "")
    assert told[1].count("in shop/cart.py, and the user said") == 2 and "Reproduce the failure" in told[1]
