import string

import pytest
import torch
from transformers import BertConfig, BertModel, BertTokenizer

from kbdialog import TableParserConfig, TableParserForDialogue, TableParserProcessor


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
