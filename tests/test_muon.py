import copy

import pytest
import torch
from tiny import assert_same_weights, fit, short

from kbdialog.training.muon import Muon, orthogonalise
from kbdialog.training.train import train
from kbdialog.training.trainer import DialogueTrainer


@pytest.mark.parametrize("shape", [(16, 48), (48, 16)])
def test_orthogonalising_comes_near_the_svds_answer(shape):
    matrices = torch.randn(3, *shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    distances = torch.linalg.matrix_norm(orthogonalise(matrices) - left @ right, 2)
    assert distances.max() < 0.35


@pytest.mark.parametrize("variant", ["eco-default", "cmet-default"])
def test_steps_equal_those_of_torchs_muon_and_adamw(variant):
    ours = fit(variant)
    plain, before = (copy.deepcopy(list(ours.parameters())) for _ in range(2))
    twins = dict(zip(ours.parameters(), plain, strict=True))
    optimizer = Muon(ours, lr=0.01, weight_decay=0.1, embedding_lr=0.05)
    matrices, rest, embeddings = ([twins[w] for w in g["params"]] for g in optimizer.param_groups)
    references = [
        torch.optim.Muon(matrices, 0.01, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(
            [{"params": rest}, {"params": embeddings, "lr": 0.05}], 0.01, weight_decay=0
        ),
    ]
    for _ in range(2):
        for weight, twin in twins.items():
            weight.grad = torch.randn_like(weight)
            twin.grad = weight.grad.clone()
        for each in (optimizer, *references):
            each.step()
    for (weight, twin), start in zip(twins.items(), before, strict=True):
        assert (weight - twin).norm() < 0.05 * (twin - start).norm()  # bfloat16's rounding


def test_a_run_with_muon_resumes_exactly(corpus, tmp_path, monkeypatch):
    recipe, step = short("eco-default"), DialogueTrainer.training_step
    recipe.optimizer.update(muon=True, embedding_learning_rate=0.02)

    def failing(trainer, *arguments):
        assert isinstance(trainer.optimizer.optimizer, Muon)
        if trainer.state.global_step == 3:
            raise MemoryError
        return step(trainer, *arguments)

    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(DialogueTrainer, "training_step", failing)
        train(recipe, corpus, tmp_path / "broken")
    resumed = train(recipe, corpus, tmp_path / "broken", resume=True)
    assert_same_weights(resumed, train(recipe, corpus, tmp_path / "unbroken"))
