"""Corpus BLEU-4 as the dialogue papers compute it: whitespace tokens and no smoothing."""

from collections.abc import Sequence

from sacrebleu.metrics import BLEU


def corpus_bleu(predictions: Sequence[str], references: Sequence[str], lowercase: bool) -> float:
    bleu = BLEU(lowercase=lowercase, tokenize="none", smooth_method="none", force=True)
    return bleu.corpus_score(predictions, [references]).score
