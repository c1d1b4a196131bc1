"""Our scheme for ECO: the entity is a query and a row of its result, and replies hold slots.

The network reads and writes columns, never cells. A turn passes through `tracked` (what has been
said), `hearing` (what the network sees of it), `options` and `paths` (what it may spell, in
`tokens`), `plans` (what the table answers) and `slots`. `labels`, `act_labels` and `learning` run
the same steps backwards on training dialogues.
"""
