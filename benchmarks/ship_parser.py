"""Make a finished run the checkpoint that ships with the package.

python benchmarks/ship_parser.py runs/parser
"""

import sys
from pathlib import Path

from kbdialog.hub.cards import parser_card
from kbdialog.models.parser.modeling import TableParserForDialogue
from kbdialog.models.parser.shipped import SHIPPED
from kbdialog.training.run_folder import RunFolder

if __name__ == "__main__":
    run = Path(sys.argv[1])
    model = TableParserForDialogue.from_pretrained(run)
    model._save_delta(SHIPPED)
    parser_card(RunFolder(run).read(), model.config.pretrained).save(SHIPPED / "README.md")
