"""Make an encoder-decoder model answer with a name from a table, and with nothing else.

python examples/trie_with_t5.py [MODEL]
"""

import sys
from pathlib import Path

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from kbdialog import EntityTrie, KnowledgeBase, TrieLogitsProcessor

name = sys.argv[1] if sys.argv[1:] else "google/flan-t5-small"
tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModelForSeq2SeqLM.from_pretrained(name)

shops = KnowledgeBase.from_file(Path(__file__).with_name("shops.csv")).to_records()
names = tokenizer([shop["Shop"] for shop in shops], add_special_tokens=False).input_ids
trie = EntityTrie.from_sequences(names, tokenizer.eos_token_id)

facts = " ".join(f"{shop['Shop']} is a {shop['Kind']}." for shop in shops)
questions = [f"{facts} Which shop is a {kind}?" for kind in ("bookshop", "bakery")]
answers = model.generate(
    **tokenizer(questions, padding=True, return_tensors="pt"),
    logits_processor=[TrieLogitsProcessor(trie)],
    max_new_tokens=trie.depth,
    num_beams=4,
)
print(*tokenizer.batch_decode(answers, skip_special_tokens=True), sep="\n")
