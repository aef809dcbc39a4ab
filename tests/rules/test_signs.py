import msgspec
import pytest

from supervisor.rules.signs import PromptSigns, judge, phrases

# For each language: a problem, a return, a confirmation, and what is none of these.
SENTENCES = {
    "english": {
        "problem": [
            "The menu doesn't open",
            "the build is failing",
            "I get a 500 on save",
            "Now I get a different error",
        ],
        "still": [
            *("still broken, it overflows", "STILL broken. same thing as before", "that didn't work either"),
            *("It still does not scroll", "thanks, but it still crashes", "Why is it still failing?", "same error"),
            *("it’s not fixed", "nothing changed", "still doesnt load"),
        ],
        "works": ["It works now", "that fixed it, thanks", "no more errors", "it doesn't crash anymore", "Perfect"],
        "": [
            *("a bit more", "now make it blue", "still a bit too dark", "it's still too small", "we still need docs"),
            *("if it fails, retry twice", "make sure it still works", "Is it still failing?", "add error handling"),
            *("don't run the tests", "explain how it works", "I'm still not sure about the name", "try again"),
            *("do the same for the footer", "write a failing test first", "I still want the old layout"),
        ],
    },
    "chinese": {
        "problem": ["点击按钮没有反应", "页面打不开", "啟動時報錯"],
        "still": ["还是不行", "仍然报错", "還是一樣", "问题没有解决", "为什么还是不显示？"],
        "works": ["现在可以了", "不报错了", "問題解決了"],
        "": ["再大一点", "改成蓝色", "如果失败就重试", "还是用蓝色吧", "加上错误处理"],
    },
    "japanese": {
        "problem": ["ボタンが動きません", "保存するとエラーが出ます", "画像が表示されない"],
        "still": ["まだ動かない", "直っていません", "同じエラーです", "やっぱり表示されません"],
        "works": ["直りました", "エラーが消えました", "動いた！"],
        "": ["もう少し大きく", "青にしてください", "失敗したら再試行して", "まだコミットしないで"],
    },
    "korean": {
        "problem": ["버튼이 작동하지 않아요", "저장하면 에러가 나요", "로그인이 안 돼요"],
        "still": ["여전히 안 돼요", "같은 오류가 나요", "아직도 에러가 납니다", "해결이 안 됐어요"],
        "works": ["이제 잘 돼요", "오류가 사라졌어요", "해결됐어요"],
        "": ["조금 더 크게", "파란색으로 바꿔줘", "실패하면 다시 시도해", "계속 진행해", "지우면 안 돼"],
    },
    "spanish": {
        "problem": ["El botón no funciona", "me da un error al guardar"],
        "still": ["Sigue sin funcionar", "todavia no carga", "el mismo error", "no funcionó"],
        "works": ["Ya funciona", "ya no falla", "perfecto, gracias"],
        "": ["un poco más", "ahora hazlo azul", "si falla, reintenta", "sigue con el plan", "¿Ya funciona?"],
    },
    "portuguese": {
        "problem": ["O botão não funciona", "deu erro ao salvar"],
        "still": ["Ainda não funciona", "continua dando erro", "nao resolveu", "não funcionou"],
        "works": ["Agora funcionou", "não dá mais erro", "deu certo"],
        "": ["um pouco mais", "agora deixa azul", "se falhar, tente de novo", "continua com o plano"],
    },
    "french": {
        "problem": ["Le bouton ne marche pas", "j'ai une erreur au démarrage", "ça ne fonctionne plus"],
        "still": ["Ça ne marche toujours pas", "toujours la même erreur", "rien n’a changé"],
        "works": ["Ça marche", "plus d'erreur", "ça ne plante plus"],
        "": ["un peu plus", "mets-le en bleu", "si ça échoue, réessaie", "utilise toujours des tabulations"],
    },
    "german": {
        "problem": ["Der Knopf funktioniert nicht", "ich bekomme einen Fehler", "Die App stürzt beim Start ab"],
        "still": ["Geht immer noch nicht", "der gleiche Fehler", "das hat nicht geholfen", "hat nicht funktioniert"],
        "works": ["Jetzt funktioniert es", "kein Fehler mehr", "hat geklappt"],
        "": ["etwas mehr", "mach es blau", "immer noch etwas zu klein", "wenn es kaputt ist, starte neu"],
    },
    "russian": {
        "problem": ["Кнопка не работает", "при сохранении выдаёт ошибку"],
        "still": ["Всё ещё не работает", "все равно падает", "та же ошибка", "не помогло"],
        "works": ["Теперь работает", "ошибка пропала", "больше не падает"],
        "": ["чуть больше", "сделай синим", "если не работает, повтори", "всё равно какой цвет"],
    },
}
TRACE = """Traceback (most recent call last):
  File "/home/{0}/shop/cart.py", line {1}, in total
    return prices[name]
KeyError: no price for item {1} in /home/{0}/prices.csv"""


@pytest.mark.parametrize(("language", "says"), [(name, says) for name, rows in SENTENCES.items() for says in rows])
def test_sentences(language, says):
    sentences = SENTENCES[language][says]

    assert {text: judge(text).says for text in sentences} == dict.fromkeys(sentences, says)


@pytest.mark.parametrize(
    "text",
    [
        "My previous fix missed a case.",
        "之前的修复不完整。",
        "先ほどの修正が不十分でした。",
        "이전 수정이 부족했습니다.",
        "Probaré otro enfoque.",
        "Vou tentar outra abordagem.",
        "Essayons une autre approche.",
        "Das eigentliche Problem liegt tiefer.",
        "Попробую другой подход.",
    ],
)
def test_the_agent_speaks_of_a_repeat(text):
    assert "repeats" in phrases.in_reply(text)


def test_a_pasted_error_needs_no_language_and_keeps_its_fingerprint_from_run_to_run():
    first, second = judge(TRACE.format("ana", 3)), judge("tässä taas\n" + TRACE.format("bo", 41))

    assert (first.says, first.pasted) == (second.says, second.pasted) == ("problem", True)
    assert first.fingerprint == second.fingerprint != ()
    assert first.name.startswith("KeyError: no price for item")


def test_words_before_an_error_on_its_line_are_the_persons():
    error = "TypeError: cart.total is not a function"
    signs = judge(f"still getting {error}")

    assert (signs.says, signs.name, signs.fingerprint) == ("still", error, judge(error).fingerprint)


def test_lines_that_go_with_any_failure_do_not_make_two_failures_one():
    end = "\nError: Process completed with exit code 1."
    one, other = judge(f"error: the lock file is stale{end}"), judge(f"error: no such image here{end}")

    assert not set(one.fingerprint) & set(other.fingerprint)


@pytest.mark.parametrize(
    ("summary", "says"), [("=== 3 passed ===", "works"), ("=== 1 failed, 2 passed ===", "problem")]
)
def test_a_pasted_test_run(summary, says):
    assert judge(f"$ pytest\n{summary}").says == says


@pytest.mark.parametrize(
    "text",
    [
        "# Plan\n\n" + "The import still fails with Error: no header.\n" * 10,
        "[P1] The cache is still broken after a restart. " + "It should be cleared. " * 20,
        "[supervisor] The same error is still there: KeyError: no price for it",
    ],
)
def test_plans_reviews_and_our_own_notes_are_no_sign(text):
    assert judge(text).says == ""


def test_a_confirmation_with_a_complaint_is_another_problem():
    signs = judge("That works now, but the footer is missing")

    assert (signs.says, signs.another) == ("problem", True)


def test_the_name_is_one_short_clean_line():
    assert judge("[Image #1] The \x1b[31mlogo\x1b[0m overflows\nmore").name == "The logo overflows"
    assert judge("[Image]") == PromptSigns(name="a screenshot", image=True)
    assert len(judge("word " * 500).name) <= 80


@pytest.mark.parametrize("unit", ["", " ", "a", "still ", "\n", "a/", "まだ", "Error: ", "```\n", "\ud800", "a@b", "."])
def test_any_text_gives_small_signs_that_can_be_stored(unit):
    signs = judge(unit * 1_000_000)
    stored = msgspec.json.encode(signs)

    assert msgspec.json.decode(stored, type=PromptSigns) == signs
    assert len(stored) < 1500


def test_both_ends_of_a_huge_paste_are_read():
    signs = judge("still broken\n" + "12:00:01 INFO served a page\n" * 400_000 + "fatal: the pool is exhausted")

    assert (signs.says, signs.name) == ("still", "fatal: the pool is exhausted")
