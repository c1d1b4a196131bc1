"""Our scheme for ECO: the entity is a query and a row of its result, and replies hold slots.

The network reads and writes columns, never cells. A turn passes through `reading` (what has been
said), `plans` (what the table answers), `tokens` (what the network sees) and `slots`.
`labels` and `learning` run the same steps backwards on training dialogues.
"""
