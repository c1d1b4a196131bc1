import io
import os
import string
import sys
from pathlib import Path

import pytest
import torch
from tiny import VARIANTS, fit
from transformers import BertConfig, BertModel, BertTokenizer

from kbdialog import TableParserConfig, TableParserForDialogue, TableParserProcessor
from kbdialog.cli import main
from kbdialog.data.sample import sample_dialogues, sample_kb
from kbdialog.training.corpus import Corpus


def pytest_collection_modifyitems(items):
    for item in items:
        if "cuda" in item.keywords and not torch.cuda.is_available():
            item.add_marker(pytest.mark.skip(reason="needs a GPU"))


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """Tiny models lose more to threads than they gain."""
    os.environ["OMP_NUM_THREADS"] = "1"  # for the processes that tests start
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def data_folder():
    if not os.environ.get("KBDIALOG_DATA"):
        pytest.skip("set KBDIALOG_DATA to the folder of benchmark files")
    return Path(os.environ["KBDIALOG_DATA"])


@pytest.fixture
def run(capsys, monkeypatch):
    """Runs `kbdialog`, and gives its exit status, output and errors."""

    def command(*arguments, typed=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return command


@pytest.fixture(scope="session")
def kb():
    return sample_kb()


@pytest.fixture(scope="session")
def dialogues():
    return sample_dialogues(40)


@pytest.fixture(scope="session")
def corpus(kb, dialogues):
    return Corpus.from_dialogues(kb, dialogues[:10])


@pytest.fixture(scope="session")
def histories(dialogues):
    """Conversations of many lengths."""
    return [history for dialogue in dialogues[:2] for history in dialogue.histories()]


@pytest.fixture(scope="session", params=VARIANTS)
def model(request):
    """An untrained tiny model of each kind. Tests must leave it as they found it."""
    return fit(request.param)


@pytest.fixture(scope="session")
def tiny_base(tmp_path_factory):
    """A folder with a random encoder that reads letter by letter."""
    folder, letters = tmp_path_factory.mktemp("base"), string.ascii_lowercase + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *string.punctuation]
    tokens += [f"##{letter}" for letter in letters]
    BertTokenizer(vocab={token: n for n, token in enumerate(tokens)}).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(tokens), num_hidden_layers=2, **sizes)).save_pretrained(
        folder
    )
    return str(folder)


@pytest.fixture
def tiny_parser(tiny_base):
    processor = TableParserProcessor.from_config(TableParserConfig(pretrained=tiny_base))
    torch.manual_seed(0)
    model = TableParserForDialogue.from_processor(processor).eval()
    with torch.no_grad():  # so that the layers which start at zero take part
        for weight in model.parameters():
            weight += 0.1 * torch.randn_like(weight) * weight.requires_grad
    return model
