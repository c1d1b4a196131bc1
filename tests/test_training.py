import json
from dataclasses import replace

import pytest
import torch
from huggingface_hub import ModelCard
from tiny import VARIANTS, assert_same_weights, fit, short

from kbdialog import InputError, KnowledgeBase
from kbdialog.models.classes import load_model
from kbdialog.training.batching import LengthSampler, TurnDataset
from kbdialog.training.corpus import Corpus
from kbdialog.training.recipe import load_recipe
from kbdialog.training.train import train


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
@pytest.mark.parametrize("variant", VARIANTS)
def test_a_run_leaves_a_shareable_checkpoint_a_record_and_a_card(corpus, tmp_path, variant, device):
    model = train(short(variant, device, bf16=device == "cuda"), corpus, tmp_path)
    assert model.device.type == device
    assert_same_weights(load_model(str(tmp_path)), model.cpu())
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors", ".md"}
    result = json.loads((tmp_path / "run.json").read_text())["result"]
    assert 0 < result["best_step"] <= result["steps"] and result["dev"]["loss"] > 0
    assert result["hardware"] in ModelCard.load(tmp_path / "README.md").text


@pytest.mark.parametrize("variant", ["eco-paper", "cmet-paper"])
def test_bf16_needs_no_other_setting(corpus, tmp_path, variant):
    recipe = short(variant, bf16=True)
    del recipe.training["use_cpu"]
    rounded = train(recipe, corpus, tmp_path / "bf16", max_steps=2).cpu()
    exact = train(short(variant), corpus, tmp_path / "fp32", max_steps=2)
    assert not rounded.lm_head.weight.equal(exact.lm_head.weight)


def test_the_short_recipe_keeps_the_papers_whole_method():
    config = load_recipe("eco", "paper-short", "camrest").config()
    assert config.use_trie and config.logit_concat and config.stop_gradient
    assert config.relex_repeats and config.train_on_originals and not config.query_first


def test_the_seed_decides_the_weights(corpus, tmp_path):
    first, again, other = (
        train(short("cmet-default"), corpus, tmp_path / str(run), seed, max_steps=2)
        for run, seed in enumerate([1, 1, 2])
    )
    assert_same_weights(first, again)
    assert not torch.equal(first.lm_head.weight, other.lm_head.weight)


def test_the_checkpoint_kept_is_the_best_on_dev_and_not_the_last(corpus, tmp_path):
    diverging = short("eco-default", learning_rate=3.0, warmup_steps=0.99)
    model = train(diverging, corpus, tmp_path)
    result = json.loads((tmp_path / "run.json").read_text())["result"]
    assert result["best_step"] < result["steps"]
    dev = TurnDataset(model.processor.examples(corpus.dev))
    loss = model(**model.processor.collate([dev[index] for index in range(len(dev))])).loss
    assert loss.item() == pytest.approx(result["dev"]["loss"], rel=1e-4)


def test_averaged_weights_are_the_weighted_mean_of_a_plain_runs(corpus, tmp_path):
    def weights_after(steps, average):
        recipe = short("cmet-default", lr_scheduler_type="constant")
        recipe.optimizer["average_weights"] = average
        model = train(recipe, without_dev, tmp_path / f"{steps}-{average}", max_steps=steps)
        return torch.nn.utils.parameters_to_vector(model.parameters())

    without_dev = replace(corpus, dev=[])
    shares = {t: t * (t + 1) * (t + 2) for t in (1, 2, 3)}
    mean = sum(n * weights_after(t, False) for t, n in shares.items()) / sum(shares.values())
    torch.testing.assert_close(weights_after(3, True), mean)


def test_nothing_is_overwritten(corpus, tmp_path):
    train(short("eco-default"), corpus, tmp_path / "run", max_steps=1)
    before = {path: path.read_bytes() for path in (tmp_path / "run").iterdir()}
    for folder, cause in ((tmp_path / "run", "finished run"), (tmp_path, "not empty")):
        with pytest.raises(InputError, match=cause):
            train(short("cmet-default"), corpus, folder, resume=True)
    assert {path: path.read_bytes() for path in (tmp_path / "run").iterdir()} == before


def test_a_runs_digest_covers_each_dialogues_own_table_even_an_empty_one(kb, dialogues):
    corpora = [
        Corpus.from_dialogues(kb, [replace(dialogues[0], kb=own)])
        for own in (None, KnowledgeBase(), kb)
    ]
    assert len({corpus.description["sha256"] for corpus in corpora}) == 3


def test_relex_draws_fresh_rows_for_each_copy_and_epoch(dialogues):
    model = fit("eco-paper", relex_repeats=12, train_on_originals=False)
    dataset = TurnDataset(model.processor.examples(dialogues))

    def rows(epoch):
        dataset.set_epoch(epoch)
        return [tuple(dataset[index]["entity_labels"]) for index in range(48)]

    assert rows(0) == rows(0) != rows(1)
    assert len(set(rows(0))) > 10


def test_the_sampler_serves_each_turn_once_in_a_new_order(dialogues):
    sampler = LengthSampler(TurnDataset(fit("eco-default").processor.examples(dialogues)), 8)
    first = list(sampler)
    sampler.set_epoch(1)
    assert sorted(first) == sorted(sampler) == list(range(len(sampler))) and first != list(sampler)


def test_a_recipe_file_changes_a_built_in_one(tmp_path):
    (path := tmp_path / "mine.toml").write_text('base = "paper"\n[model]\nuse_trie = false')
    config = load_recipe("eco", str(path), "camrest").config()
    assert (config.use_trie, config.relex_repeats, config.ignored_columns[0]) == (False, 12, "id")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[model]\nuse_tree = false", "Did you mean `model.use_trie`"),
        ("[training]\nepochs = 3", "unknown key, `training.epochs`"),
        ("[model.backbone]\nd_modl = 8", "Did you mean `model.backbone.d_model`"),
        ("[datasets.camrst.model]", "Did you mean `datasets.camrest`"),
        ("[modle]", "Did you mean `model`"),
        ("model = 3", "must be a"),
        ('base = "best"', "base = best"),
        ('[model]\nuse_trie = "no"', "use_trie"),
        ("[training]\nlabel_smoothing_factor = 0.1", "Set `model.label_smoothing`"),
        ("[model", "readable TOML"),
        ("[generation]\nnum_beams = 0", "num_beams` must be a whole number"),
        ("[simulation]\nturns = true", "turns` must be a whole number, 0 or more"),
        ("[optimizer]\nembedding_learning_rate = nan", "rate` must be a number"),
        ('[generation]\nlength_penalty = "low"', "length_penalty` must be a number"),
    ],
)
def test_a_faulty_recipe_is_refused(tmp_path, text, cause):
    (path := tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_recipe("eco", str(path))
