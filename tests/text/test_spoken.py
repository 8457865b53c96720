import pytest

from remembrancer.text.spoken import typed, without_app_text, without_code, without_reasoning

DOCUMENT = "\n\n".join(["The tenant shall keep the premises in good repair and shall not sublet them. " * 3] * 12)


@pytest.mark.parametrize(
    "prose",
    [
        "We chose SQLite because `apsw` bundles it; call open_store() first.",
        "Plan:\n- use pnpm\n    - never npm\n1. ship on Friday (if tests pass)",
        "我们决定周五发布。\n\n请记住：不要用 npm。",
        "x = 3 is what I meant",
        "Use ```one-line fences``` sparingly.\nThey confuse people.",
        "What do <system-reminder> and <file> mean?",
    ],
)
def test_prose_is_kept_whole(prose):
    assert typed(prose) == prose


@pytest.mark.parametrize(
    "code",
    [
        "```python\ndef f():\n\n    return 1\n```",
        "````md\n```\ninner\n```\n````",
        "~~~\nplain words\n~~~",
        "def f(x):\n    y = x + 1\n\n    return y",
        'Traceback (most recent call last):\n  File "a.py", line 1\n    f()\nValueError: no',
        '{\r\n  "a": 1,\r\n  "b": 2\r\n}',
        "2026-03-09 10:00:01 INFO started\n2026-03-09 10:00:02 INFO stopped",
        '<document name="lease">\nPlain words.\n</document>',
    ],
)
def test_code_and_logs_leave_only_a_mark(code):
    assert " ".join(without_code(f"Look:\n{code}\n\nWhy?").split()) == "Look: […] Why?"
    assert without_code(code) == ""


def test_a_fence_that_is_never_closed_runs_to_the_end():
    assert without_code("Look:\n```\nsecret plans") == "Look:\n[…]"


@pytest.mark.parametrize(
    ("prompt", "kept"),
    [
        (f"Summarise my lease:\n\n{DOCUMENT}", "Summarise my lease:\n\n[…]"),
        (f"Summarise my lease:\n{DOCUMENT}", "Summarise my lease\n\n[…]"),
        (f"This is my lease.\n\n{DOCUMENT}\n\nMay I sublet?", "This is my lease.\n\n[…]\n\nMay I sublet?"),
        ("word " * 1000, ""),
    ],
    ids=["introduced", "on the next line", "between remarks", "alone"],
)
def test_only_the_remarks_around_a_pasted_document_are_kept(prompt, kept):
    assert typed(prompt) == kept


def test_what_apps_and_models_add_is_dropped():
    assert without_app_text("<system-reminder>a</system-reminder>Hi <remembered-notes>b</remembered-notes>") == "Hi"
    assert without_reasoning("<think>a</think> The <think> tag") == "The <think> tag"
