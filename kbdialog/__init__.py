"""Give it a table, get a small assistant that answers from that table.

Importing the package registers its models with the Auto classes and `pipeline("kb-dialogue")`.
"""

import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_HOMES = {
    "InputError": "errors",
    "KnowledgeBase": "kb.knowledge_base",
    "EntityTrie": "trie.entity_trie",
    "TrieLogitsProcessor": "trie.logits_processor",
    "load_benchmark": "data.benchmarks",
    "load_benchmark_kb": "data.benchmarks",
    "CmetConfig": "models.cmet.configuration",
    "CmetProcessor": "models.cmet.processing",
    "CmetForDialogue": "models.cmet.modeling",
    "EcoConfig": "models.eco.configuration",
    "EcoProcessor": "models.eco.processing",
    "EcoForConditionalGeneration": "models.eco.modeling",
    "TableParserConfig": "models.parser.configuration",
    "TableParserProcessor": "models.parser.processing",
    "TableParserForDialogue": "models.parser.modeling",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from .data.benchmarks import load_benchmark as load_benchmark
    from .data.benchmarks import load_benchmark_kb as load_benchmark_kb
    from .errors import InputError as InputError
    from .kb.knowledge_base import KnowledgeBase as KnowledgeBase
    from .models.cmet.configuration import CmetConfig as CmetConfig
    from .models.cmet.modeling import CmetForDialogue as CmetForDialogue
    from .models.cmet.processing import CmetProcessor as CmetProcessor
    from .models.eco.configuration import EcoConfig as EcoConfig
    from .models.eco.modeling import EcoForConditionalGeneration as EcoForConditionalGeneration
    from .models.eco.processing import EcoProcessor as EcoProcessor
    from .models.parser.configuration import TableParserConfig as TableParserConfig
    from .models.parser.modeling import TableParserForDialogue as TableParserForDialogue
    from .models.parser.processing import TableParserProcessor as TableParserProcessor
    from .trie.entity_trie import EntityTrie as EntityTrie
    from .trie.logits_processor import TrieLogitsProcessor as TrieLogitsProcessor


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kbdialog' has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def _is_our_command_line() -> bool:
    program = sys.argv[0] if sys.argv else ""
    if program == "-m":  # Python is still locating the module that -m names
        return sys.orig_argv[-len(sys.argv)] == "kbdialog"
    return Path(program).name in ("kbdialog", "kbdialog.exe")


# Importing Transformers takes seconds, which `kbdialog --help` should not wait for.
if not _is_our_command_line():
    import_module(".auto", __name__)
