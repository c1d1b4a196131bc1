"""A token trie in flat tensors, its logits processor, and the search that skips forced tokens."""
