"""Pushing and loading through the real `huggingface_hub` client, against a loopback server."""

import json
import os
import re
import subprocess
import sys
import threading

import pytest
from hub_server import TOKEN, Hub, Repository
from tiny import fit, replies, short

from kbdialog.models.classes import load_model
from kbdialog.training.train import train

MODELS = ("eco", "cmet")
MESSAGES = ["any cheap thai place?", "hello"]
CHECKPOINT = {
    *("config.json", "generation_config.json", "model.safetensors", "processor_config.json"),
    *("kb.json", "tokenizer.json", "tokenizer_config.json", "README.md"),
}

# The client reads its address and cache folder on import, so each use is a new process.
PRELUDE = f"""
import contextlib, io, json, sys
import kbdialog
from kbdialog.cli import main
from transformers import AutoModelForSeq2SeqLM, AutoProcessor, pipeline
MODELS, MESSAGES, TOKEN, found = {MODELS}, {MESSAGES}, {TOKEN!r}, {{}}

def command(*arguments, typed=""):
    sys.stdin, printed = io.StringIO(typed), io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        try:
            main(list(arguments))
        except SystemExit as stop:
            return stop.code, printed.getvalue()
"""
PUSH = """
for name in MODELS:
    found[name] = command("push", name, f"me/{name}", "--token", TOKEN)
    model = AutoModelForSeq2SeqLM.from_pretrained(name)
    model.push_to_hub(f"me/{name}-method", token=TOKEN)
    model.save_pretrained(f"{name}-saved", push_to_hub=True, token=TOKEN)
    pipeline("kb-dialogue", model=name).push_to_hub(f"me/{name}-pipeline", token=TOKEN)
    command("push", f"{name}-newer", f"me/{name}", "--token", TOKEN)
found["already public"] = command("push", "eco", "me/open", "--token", TOKEN)
found["already private"] = command("push", "eco", "me/eco", "--public", "--token", TOKEN)
for fault, metadata in (("rejected", "license: mine"), ("unreadable", "tags: [a")):
    with open("cmet-newer/README.md", "w") as card:
        card.write(f"---\\n{metadata}\\n---\\n")
    found[fault] = command("push", "cmet-newer", f"me/{fault}", "--token", TOKEN)
found["no token"] = command("push", "eco", "me/other")
found["bad name"] = command("push", "eco", "a/b/c d", "--token", TOKEN)
command("push", "eco-newer", "me/wanted", "--public", "--token", TOKEN)
"""
SHARE_PARSER = """
found["push"] = command("push", "parser", "me/parser", "--token", TOKEN)
kbdialog.TableParserForDialogue.from_pretrained("parser").push_to_hub("me/method", token=TOKEN)
options = {"kb": [{"name": "Ann", "food": "thai"}], "token": TOKEN, "min_confidence": 0}
for name in ("parser", "me/parser", "me/method"):
    found[name] = pipeline("kb-dialogue", model=name, **options)(MESSAGES)
"""
LOAD = """
def ask(repo, **options):
    return pipeline("kb-dialogue", model=repo, device="cpu", **options)(MESSAGES)

for name, revision in zip(MODELS, sys.argv[1:]):
    repo, options = f"me/{name}", {"revision": revision, "token": TOKEN}
    model = AutoModelForSeq2SeqLM.from_pretrained(repo, **options)
    inputs = AutoProcessor.from_pretrained(repo, **options)(MESSAGES)
    chat = ["chat", repo, "--json", "--revision", revision, "--token", TOKEN]
    found[name] = [
        model.generate(**inputs, return_dict_in_generate=True).replies,
        ask(repo, **options),
        [json.loads(command(*chat, typed=m)[1].splitlines()[-1]) for m in MESSAGES],
        ask(f"{repo}-method"),
        ask(f"{repo}-saved"),
        ask(f"{repo}-pipeline"),
    ]
    found[f"{name}-newer"] = ask(repo, token=TOKEN)
found["absent"] = command("chat", "me/absent")
"""


@pytest.fixture(scope="module")
def hub():
    with Hub() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        server.repositories["me/open"] = Repository(is_private=False)
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def folder(tmp_path_factory, corpus):
    folder = tmp_path_factory.mktemp("hub")
    for name in MODELS:
        train(short(f"{name}-default"), corpus, folder / name, max_steps=2)
        (folder / name / "logs.jsonl").write_text("private")
        fit(f"{name}-default").save_pretrained(folder / f"{name}-newer")
    return folder


def run(hub, folder, cache, program, *arguments, **settings):
    env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    env |= {"HF_ENDPOINT": hub.address, "HF_HOME": str(folder / cache), **settings}
    env |= {"HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "NO_PROXY": "127.0.0.1"}
    command = [sys.executable, "-c", f"{PRELUDE}{program}print(json.dumps(found))", *arguments]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(done.stdout.splitlines()[-1])


@pytest.fixture(scope="module")
def pushed(hub, folder):
    return run(hub, folder, "author", PUSH)


@pytest.mark.parametrize("name", MODELS)
def test_push_uploads_the_checkpoint_and_card_alone_and_privately(hub, pushed, name):
    repository, (status, printed) = hub.repositories[f"me/{name}"], pushed[name]
    first = list(repository.commits.values())[1]
    assert not status and repository.is_private and set(first) == CHECKPOINT
    assert all(word in printed for word in ("private", "whole table", *CHECKPOINT))
    for card in (first["README.md"].decode(), repository.files["README.md"].decode()):
        assert f'model="me/{name}"' in card and re.search(r"\n# .*\n\n.*pip install", card)
    assert "## Training" in first["README.md"].decode()
    assert first["model.safetensors"] in hub.large_files.values()


def test_a_repository_is_public_only_when_asked(hub, pushed):
    assert pushed["already public"][0] == 1 and "--public" in pushed["already public"][1]
    assert not hub.repositories["me/open"].files
    assert not hub.repositories["me/wanted"].is_private
    assert pushed["already private"][0] == 1 and "is private" in pushed["already private"][1]
    assert len(hub.repositories["me/eco"].commits) == 3


@pytest.mark.parametrize("fault", ["rejected", "unreadable"])
def test_a_bad_card_is_named_before_a_repository_is_made(hub, pushed, fault):
    status, printed = pushed[fault]
    assert status == 1 and "README.md" in printed and printed.count("\n") == 1
    assert f"me/{fault}" not in hub.repositories


@pytest.mark.parametrize("fault", ["no token", "bad name"])
def test_a_failed_push_gives_a_message(pushed, fault):
    status, printed = pushed[fault]
    assert status == 1 and printed.startswith("error: Cannot upload to")


def test_every_way_of_loading_gives_the_same_replies_and_again_offline(hub, folder, pushed):
    revisions = [list(hub.repositories[f"me/{name}"].commits)[1] for name in MODELS]
    online = run(hub, folder, "reader", LOAD, *revisions)
    requests = hub.requests
    offline = run(hub, folder, "reader", LOAD, *revisions, HF_HUB_OFFLINE="1")
    assert hub.requests == requests

    for name in MODELS:
        first, newer = (
            replies(load_model(str(folder / f)), MESSAGES) for f in (name, f"{name}-newer")
        )
        assert first != newer
        for found in (online, offline):
            assert found[name] == [first] * 6 and found[f"{name}-newer"] == newer
            assert (
                found["absent"][0] == 1 and "Cannot open checkpoint me/absent" in found["absent"][1]
            )


def test_a_parser_replies_alike_from_the_hub(hub, tiny_parser, tmp_path):
    tiny_parser.save_pretrained(tmp_path / "parser")
    found = run(hub, tmp_path, "author", SHARE_PARSER)
    assert not found["push"][0] and "no table" in found["push"][1]
    assert found["me/parser"] == found["me/method"] == found["parser"]
