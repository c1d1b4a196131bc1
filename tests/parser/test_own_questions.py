"""`kbdialog evaluate --questions`: the file, the judge and the report."""

import json
from pathlib import Path

import pytest

from kbdialog import InputError
from kbdialog.data.own_questions import Question, read_questions
from kbdialog.engine.engine import Engine
from kbdialog.engine.query import Order, Term
from kbdialog.engine.state import Edit
from kbdialog.metrics.own_answers import judge_answer

EXAMPLES = Path(__file__).parents[2] / "examples"
SHOPS = EXAMPLES / "shops.csv"
CLEAN = [[("a, b?", ("x", "y")), ("and c?", ("2",))], [("d?", ())], [("e?", ("(decline)",))]]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.csv", 'conversation,question,answer\n1,"a, b?",x|y\n1,and c?,2\n,d?\n,e?,(decline)'),
        (
            "Q.CSV",
            "\ufeffOur tests;;\r\n\r\nExpected answer;Question ;Conversation;Notes\r\n"
            '"x\ny";a, b?;k;\r\n2;and c?;k;new\r\n;;;\r\n;d?;;\r\n(decline);e?;;\r\n',
        ),
        (
            "q.jsonl",
            '{"question": "a, b?", "answer": ["x", "y"], "conversation": 0}\n\n'
            '{"Question": "and c?", "answer": 2, "conversation": 0}\n'
            '{"question": "d?", "answer": null}\n{"question": "e?", "answer": "(decline)"}',
        ),
    ],
)
def test_a_file_is_read_as_people_save_it(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert [[(q.text, q.answer) for q in c] for c in read_questions(tmp_path / name)] == CLEAN


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("q.csv", "", "needs a header"),
        ("q.csv", "ask,get\na,b", "needs a header"),
        ("q.csv", "question,answer\na,b\nc,d\ntotal?,1,250", "line 4, has too many cells"),
        ("q.csv", "question,answer\na,b\n,c", "line 3: There is no `question`"),
        ("q.csv", "question,answer\na,(refuse)", "line 2: An answer in brackets"),
        ("q.csv", "question,answer\na,\nb,", "no question with an `answer`"),
        ("q.jsonl", "[]", "line 1, must be an object"),
        ("q.jsonl", '{"question": "a", "answer": [[1]]}', "line 1: .*flat list"),
        ("q.jsonl", '{"question": "a", "answer": 1, "state": {"sql": 1}}', "line 1: "),
    ],
)
def test_a_fault_is_named_by_its_line(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_questions(tmp_path / name)


def where(**cells):
    return tuple(Term(column=name).where("is", value) for name, value in cells.items())


COUNT, RATING = (Term(aggregate="count"),), Term(column="Rating")
SEARCH = Edit(where=where(Kind="bakery", District="Old Town"))
YARD = where(Shop="Flour Yard")


@pytest.mark.parametrize(
    ("edit", "right", "wrong"),
    [
        (
            SEARCH,
            ["the proving drawer|Crumb Corner", "2", "yes"],
            ["Crumb Corner", "Crumb Corner|The Proving Drawer|Flour Yard", "3", "no", "(none)"],
        ),
        (SEARCH.but(select=COUNT), ["2", "2.0"], ["20", "0", "(decline)", "(ask)"]),
        (Edit(where=YARD, select=(RATING,)), ["3.9", "3,90", "Flour Yard|3.9"], ["4", "39", "1"]),
        (Edit(where=YARD, select=(Term(column="Opens"),)), ["7:30am"], ["7:30pm", "7"]),
        (Edit(where=YARD, check=where(District="Harbour")), ["no", "False"], ["yes"]),
        (Edit(where=YARD, select=(Term(column="Delivery"),)), ["true"], ["no"]),
        (SEARCH.but(select=(RATING.but(aggregate="mean"),)), ["4.7"], ["5", "4.6"]),
        (Edit(order=(Order(column="Rating", descending=True),), top=1), ["Petal Pusher"], ["1"]),
        (Edit(where=where(Kind="pharmacy")), ["(none)", "0", "no"], ["Crumb Corner", "(ask)"]),
        (Edit(), ["20"], ["Crumb Corner"]),
    ],
)
def test_the_judge_takes_the_answer_and_no_other(edit, right, wrong):
    reply = Engine(SHOPS).respond(edit)
    verdicts = [judge_answer(Question(1, "", tuple(a.split("|"))), reply) for a in right + wrong]
    assert verdicts == ["right"] * len(right) + ["wrong"] * len(wrong)


def test_the_report_lists_failures_and_can_fail(run, tmp_path):
    (path := tmp_path / "q.csv").write_text(
        "conversation,question,answer\na,any bakery in Old Town?,\n"
        "a,phone of the second one,555-0103\n,how many bakeries are there?,5\n"
        ",what is the median rating?,4.4\n,book me a taxi,(decline)\n"
    )
    status, printed, _ = run("evaluate", "--kb", SHOPS, "--questions", path, "--min-right", 50)
    assert not status and printed.splitlines()[:4] == [
        "right      50.0%  2 of 4",
        "declined   25.0%  1 of 4",
        "wrong      25.0%  1 of 4",
        "1 more had no answer to score them by.",
    ]
    assert "wrong, line 4: how many bakeries" in printed and '"aggregate": "count"' in printed
    options = ("--json", "--min-right", 51, "--max-wrong", 24)
    status, printed, errors = run("evaluate", "--kb", SHOPS, "--questions", path, *options)
    assert status == 1 and "--min-right 51" in errors and "--max-wrong 24" in errors
    assert [each["verdict"] for each in json.loads(printed)["failures"]] == ["wrong", "declined"]


def test_a_list_longer_than_a_page_is_judged_whole(run, tmp_path):
    names = [line.split(",")[0] for line in SHOPS.read_text().splitlines()[1:]]
    lines = ({"question": "list all the shops", "answer": a} for a in (names, names[:10]))
    (path := tmp_path / "q.jsonl").write_text("\n".join(map(json.dumps, lines)))
    report = json.loads(run("evaluate", "--kb", SHOPS, "--questions", path, "--json")[1])
    assert [each["line"] for each in report["failures"]] == [2]
