"""Each of the parser's fast paths, against a plain reference."""

import copy
import json
from pathlib import Path

import pytest
import torch
from transformers import BertConfig, BertModel, pipeline

from kbdialog.cli.opening import open_assistant
from kbdialog.models.parser import int8
from kbdialog.models.parser.bert import NEVER, Bert, rounded_up
from kbdialog.models.parser.features import LINK_WIDTH, RELATIONS
from kbdialog.models.parser.layers import token_pairs

SHOPS = str(Path(__file__).parents[2] / "examples/shops.csv")
IS_TOKEN = torch.tensor([[1, 1, 1, 0, 0], [1] * 5]).bool()


@pytest.fixture
def stock():
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    config = BertConfig(vocab_size=20, num_hidden_layers=2, initializer_range=0.2, **sizes)
    return BertModel(config).eval()


@pytest.fixture
def bert(stock):
    return Bert.holding(stock.config.to_dict(), stock.state_dict()).eval()


def test_the_encoder_equals_the_stock_one(stock, bert):
    ids = torch.randint(20, (2, 5))
    expected = stock(ids, IS_TOKEN).last_hidden_state * IS_TOKEN[..., None]
    torch.testing.assert_close(bert(ids, IS_TOKEN), expected)


def test_a_layer_with_a_bias_and_some_padding_equals_the_stock_one(stock, bert):
    states, is_packed = torch.randn(2, 5, 32), rounded_up(IS_TOKEN)
    bias = torch.randn(2, 2, 5, 5).masked_fill(~IS_TOKEN[:, None, None], NEVER)
    packed = bert.encoder.layer[0](states[is_packed], is_packed, bias)
    expected = stock.encoder.layer[0](states, bias)[IS_TOKEN]
    torch.testing.assert_close(packed[IS_TOKEN[is_packed]], expected)


def test_each_pair_of_tokens_has_the_links_of_its_word_and_header():
    slot_ids = torch.tensor([[0, 0, 1, 0, 0], [0, 0, 1, 2, 2]])
    links, relations = torch.rand(2, 2, 2, LINK_WIDTH), torch.randint(len(RELATIONS), (2, 3, 3))
    pairs = token_pairs(relations, links, slot_ids, IS_TOKEN)

    def link(row, word, token):
        slot = slot_ids[row, token]
        return links[row, word, slot - 1].tolist() if word < 2 and slot else [0] * LINK_WIDTH

    for row, query, key in torch.ones(2, 5, 5).nonzero().tolist():
        relation = relations[row, slot_ids[row, query], slot_ids[row, key]]
        expected = [each == relation for each in RELATIONS]
        expected += [*link(row, query, key), *link(row, key, query), not IS_TOKEN[row, key]]
        assert pairs[row, :, query, key].tolist() == list(map(float, expected))


@torch.no_grad()
def test_integers_stay_near_floats_whatever_the_batch_and_follow_the_weights(bert, monkeypatch):
    monkeypatch.setattr(int8, "IS_SUPPORTED", True)  # elsewhere it is only slow
    linear, states = bert.encoder.layer[0].output.dense, torch.randn(7, 64)
    for _ in range(2):
        exact = linear(states)
        with int8.in_int8():
            rough, alone = linear(states), linear(states[:1])
        assert 0 < (rough - exact).norm() / exact.norm() < 0.02
        torch.testing.assert_close(alone, rough[:1])
        linear.weight.neg_()


def test_a_copied_processor_still_takes_a_control_token_as_text(tiny_parser):
    pieces = copy.deepcopy(tiny_parser.processor).pieces
    assert pieces("a [SEP] b").tokens.count("[SEP]") == 1


def test_the_commands_quick_start_replies_as_the_pipeline_does():
    quick, whole = open_assistant(None, [SHOPS], None, "cpu"), pipeline("kb-dialogue", kb=SHOPS)
    for message in ("Café [SEP] 書店 in Old Town?", "best rated florists", "who owns Crumb Corner"):
        assert json.dumps(quick(message)) == json.dumps(whole(message))
