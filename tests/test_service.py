"""The service, over real HTTP."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing
from pathlib import Path

import httpx2
import openai
import pytest
from transformers import pipeline

from kbdialog import InputError
from kbdialog.models.classes import load_model
from kbdialog.pipeline import KbDialoguePipeline
from kbdialog.server.access import Key, Keys, load_keys
from kbdialog.server.hosting import Host
from kbdialog.server.question_log import QuestionLog
from kbdialog.server.service import Service
from kbdialog.server.worker import Worker

SHOPS = Path(__file__).parents[1] / "examples/shops.csv"
OWNER, HARBOUR = "owner-0123456789abcdef", "harbour-0123456789abcdef"
KEYS = Keys([Key(OWNER), Key(HARBOUR, {"District": "Harbour"})])
BAKERIES = "any bakery in Old Town?"


def user(text):
    return {"role": "user", "content": text}


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


@pytest.fixture(scope="module")
def bot():
    return pipeline("kb-dialogue", kb=SHOPS)


@pytest.fixture(scope="module")
def start():
    """Starts a service, and gives a client for it."""
    with ExitStack() as stack:

        def started(bot, origins=(), **options):
            app = Service(bot, **options).app(origins=origins)
            address = stack.enter_context(Host().running(app))
            return stack.enter_context(httpx2.Client(base_url=address, timeout=60))

        yield started


@pytest.fixture(scope="module")
def client(start, bot):
    return start(bot)


@pytest.fixture(scope="module")
def locked(start, bot):
    return start(bot, ["https://shop.test"], keys=KEYS)


def answer(client, messages, **options):
    return client.post("/v1/answer", json={"messages": messages}, **options)


def test_a_conversation_can_move_between_copies(client, locked, bot):
    first = answer(client, BAKERIES).json()
    assert first == json.loads(json.dumps(bot(BAKERIES)))
    earlier = {"role": "assistant", "content": first["text"], "state": first["state"]}
    second = answer(locked, [earlier, user("phone of the second one")], headers=bearer(OWNER))
    assert second.json()["result"]["rows"] == [["The Proving Drawer", "555-0103"]]
    assert answer(client, "phone of the second one").json()["status"] != "answer"


def test_openais_client_works_streamed_or_not(locked):
    api = openai.OpenAI(base_url=str(locked.base_url.join("/v1")), api_key=OWNER, max_retries=0)
    (model,) = api.models.list()
    messages = [{"role": "system", "content": "Be brief."}, user(BAKERIES)]
    first = api.chat.completions.create(model=model.id, messages=messages, temperature=0.5)
    messages += [first.choices[0].message, user([{"type": "text", "text": "their phones?"}])]
    whole = api.chat.completions.create(model=model.id, messages=messages)
    text, cited = whole.choices[0].message.content, whole.kbdialog["citations"]
    assert "555-0103" in [text[each["start"] : each["end"]] for each in cited]
    chunks = list(api.chat.completions.create(model=model.id, messages=messages, stream=True))
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == text
    assert (chunks[-1].choices[0].finish_reason, chunks[-1].kbdialog) == ("stop", whole.kbdialog)
    with pytest.raises(openai.AuthenticationError, match="valid API key"):
        api.with_options(api_key="guess").models.list()


@pytest.mark.parametrize("name", ["eco-default", "cmet-default"])
def test_the_papers_models_are_served_within_a_scope(start, name, kb):
    model = load_model(str(Path(__file__).parent / "checkpoints/v1" / name))
    row, bot = kb.to_records()[0], KbDialoguePipeline(model)
    client = start(
        bot,
        keys=Keys(
            [Key(OWNER), Key(HARBOUR, {"name": "nobody's"}), Key("k", {"name": row["name"]})]
        ),
    )
    message = f"I am looking for a {row['price']} {row['cuisine']} restaurant."
    assert answer(client, message, headers=bearer(OWNER)).json() == bot(message)
    assert all(each == row for each in answer(client, message, headers=bearer("k")).json()["rows"])
    assert row["name"] not in answer(client, message, headers=bearer(HARBOUR)).text


def test_a_key_is_needed_and_sees_only_its_scope(locked):
    for headers in ({}, bearer(OWNER[:-1]), {"Authorization": OWNER}):
        assert answer(locked, "hello", headers=headers).status_code == 401
        assert locked.get("/v1/tables", headers=headers).status_code == 401
    assert locked.get("/health").json() == {"status": "ok"}
    whole = answer(locked, "list the bakeries", headers=bearer(OWNER)).json()
    borrowed = [{"role": "assistant", "content": "", "state": whole["state"]}, user("their phones")]
    for messages in ("list the bakeries", borrowed):
        rows = answer(locked, messages, headers=bearer(HARBOUR)).json()["rows"]
        assert [row["Shop"] for row in rows] == ["Rye and Shine"]
    (table,) = locked.get("/v1/tables", headers=bearer(HARBOUR)).json()["tables"]
    opens = {"name": "Opens", "label": "opening time", "type": "time"}
    assert table["row_name"] == "shop" and opens.items() <= table["columns"][3].items()


def test_only_listed_sites_may_call_it(client, locked):
    def allowed(client, origin):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        return client.options("/v1/answer", headers=headers).headers.get(
            "Access-Control-Allow-Origin"
        )

    assert allowed(locked, "https://shop.test") == "https://shop.test"
    assert allowed(locked, "https://other.test") is allowed(client, "https://shop.test") is None
    assert answer(client, "hello", headers={"Host": "rebound.test"}).status_code == 400


@pytest.mark.parametrize("key", ["kb", "model", "settings", "scope", "sql", "min_confidence"])
def test_a_request_names_no_source(client, tmp_path, key):
    (other := tmp_path / "other.csv").write_text("Shop,Kind\nSecret,bakery\n")
    body = {"messages": [user("list the bakeries")], key: str(other)}
    refused = client.post("/v1/answer", json=body)
    assert refused.status_code == 400 and key in refused.json()["error"]["message"]
    assert client.post("/v1/chat/completions", json=body).json()["kbdialog"]["result"]["total"] == 4


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([user("a")] * 501, "500"),
        ([user("a" * 20_001)], "20,000"),
        ([], "at least 1"),
        ([{"role": "wizard", "content": "a"}], "messages.0.role"),
        ([{"role": "assistant", "content": "a"}], "must end with"),
        ([{"role": "assistant", "content": "", "state": {"sql": "x"}}, user("a")], "version"),
    ],
)
def test_a_fault_or_a_limit_is_named(client, messages, cause):
    refused = answer(client, messages)
    assert refused.status_code == 400 and cause in refused.json()["error"]["message"]


def test_odd_bodies_get_no_server_error(client):
    def status(content):
        headers = {"Content-Type": "application/json"}
        return client.post("/v1/answer", content=content, headers=headers).status_code

    assert status(b" " * (2**20 + 1)) == status(iter([b" " * 2**19] * 3)) == 413
    assert status(b"[" * 100_000) == status(b"\xff") == 400
    assert status(rb'{"messages": "phone of \ud800\u0000"}') in (200, 400)


def test_an_unreadable_table_is_a_503_that_names_no_file(start, bot, tmp_path):
    (path := tmp_path / "pets.csv").write_text("Pet,Age\nRex,4\nTom,7\n")
    client = start(KbDialoguePipeline(bot.model, kb=path, settings={"refresh_seconds": 0}))
    path.unlink()
    for response in (answer(client, "age of Rex"), client.get("/health")):
        assert response.status_code == 503 and "pets" not in response.text
    path.write_text("Pet,Age\nRex,5\nTom,7\n")
    assert answer(client, "age of Rex").json()["result"]["rows"] == [["Rex", "5"]]


@pytest.mark.parametrize("limit", [{"max_waiting": 0}, {"max_wait": 0.05}])
def test_overload_is_refused_while_the_model_is_busy(start, bot, limit):
    released = threading.Event()
    released.set()
    slow = KbDialoguePipeline(bot.model, kb=SHOPS, clock=lambda: released.wait(60) and bot.clock())
    client = start(slow, worker=Worker(**limit))
    released.clear()
    with ThreadPoolExecutor(3) as pool:
        replies = as_completed(pool.submit(answer, client, BAKERIES) for _ in range(3))
        refused = [next(replies).result() for _ in range(2)]
        assert client.get("/health").status_code == 200
        released.set()
        assert next(replies).result().status_code == 200
    assert [(each.status_code, each.headers["Retry-After"]) for each in refused] == [(503, "1")] * 2


def test_the_log_is_a_file_of_questions(start, bot, tmp_path, run):
    client = start(bot, keys=KEYS, log=QuestionLog(path := tmp_path / "log.jsonl"))
    state = answer(client, "list the bakeries", headers=bearer(HARBOUR)).json()["state"]
    assert not path.read_text() and path.stat().st_mode & 0o077 == 0
    earlier = {"role": "assistant", "content": "", "state": state}
    for messages in ([earlier, user("book it for me")], [user(BAKERIES), user("median rating?")]):
        answer(client, messages, headers=bearer(HARBOUR))
    lines = list(map(json.loads, path.read_text().splitlines()))
    assert [line["question"] for line in lines] == ["book it for me", BAKERIES, "median rating?"]
    lines[0] |= {"question": "what is its phone?", "answer": "555-0102"}
    lines[2] |= {"answer": "(decline)"}
    path.write_text("\n".join(map(json.dumps, lines)))
    report = json.loads(run("evaluate", "--kb", SHOPS, "--questions", path, "--json")[1])
    assert (report["right"], report["messages"], report["unscored"]) == (100, 2, 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"[[keys]]\nkey = '{OWNER}'\nscop = {{ a = 1 }}", "key 1: It takes only"),
        (f"[[keys]]\nkey = '{OWNER}'\nscope = {{}}", "key 1: A scope names"),
        (f"scope = {{ a = 1 }}\n[[keys]]\nkey = '{OWNER}'", "and nothing else"),
        (f"[[keys]]\nkey = '{OWNER}'\n" * 2, "key 2: The same key"),
        ("[[keys]]\nkey = 'short'", "at least 16"),
        ("keys = []", "one or more"),
    ],
)
def test_a_faulty_file_of_keys_is_refused_without_showing_one(tmp_path, text, cause):
    (tmp_path / "keys.toml").write_text(text)
    with pytest.raises(InputError, match=cause) as error:
        load_keys(tmp_path / "keys.toml")
    assert OWNER not in str(error.value)


def test_the_command_refuses_what_is_unsafe_before_it_listens(run, monkeypatch):
    monkeypatch.delenv("KBDIALOG_API_KEY", raising=False)
    assert "needs an API key" in run("serve", "--kb", SHOPS, "--host", "0.0.0.0")[2]
    assert "An origin is" in run("serve", "--kb", SHOPS, "--allow-origin", "*")[2]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Cannot listen" in run("serve", "--kb", SHOPS, "--port", taken.getsockname()[1])[2]


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGTERM")
def test_sigterm_finishes_the_request_under_way():
    command = [sys.executable, "-m", "kbdialog", "serve", "--kb", SHOPS, "--port", "0"]
    body = json.dumps({"messages": [user(BAKERIES)] * 30}).encode()
    options = {
        "stdout": subprocess.PIPE,
        "text": True,
        "env": os.environ | {"KBDIALOG_API_KEY": OWNER},
    }
    with subprocess.Popen(command, **options) as server, ExitStack() as stack:
        stack.callback(server.kill)
        port = int(re.search(r"127\.0\.0\.1:(\d+)", server.stdout.readline())[1])
        connection = stack.enter_context(closing(socket.create_connection(("127.0.0.1", port), 60)))
        head = f"POST /v1/answer HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {OWNER}\r\n"
        head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
        connection.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
        assert b"100 Continue" in connection.recv(100)
        server.send_signal(signal.SIGTERM)
        connection.sendall(body)
        assert b"The Proving Drawer" in connection.makefile("rb").read()
        assert server.wait(60) == 0


def test_schemathesis_finds_no_fault(locked, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(
        "[checks]\n"
        # No schema can say that a conversation must end with the user.
        'positive_data_acceptance.expected-statuses = ["2xx", 400, 401, 413]\n'
        "negative_data_rejection.expected-statuses = [400, 401, 405, 413]\n"
    )
    command = [Path(sys.executable).with_name("schemathesis"), "run", "--seed", "0"]
    command += [str(locked.base_url.join("/openapi.json")), "--max-examples", "30"]
    command += ["--header", f"Authorization: Bearer {OWNER}", "--checks", "all"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert not done.returncode and "Tested: 5" in done.stdout, done.stdout
