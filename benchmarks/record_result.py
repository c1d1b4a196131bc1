"""Score a finished run on test, and write its card and predictions to hub_cards/models/.

python benchmarks/record_result.py runs/eco-camrest
"""

import sys
from pathlib import Path

from kbdialog.cli.output import quiet_libraries
from kbdialog.hub.cards import model_card
from kbdialog.models.classes import load_model
from kbdialog.models.common.devices import choose_device
from kbdialog.training.evaluation import Evaluation
from kbdialog.training.run_folder import RunFolder


def record_result(run: Path, results: Path) -> Path:
    folder = RunFolder(run)
    record = folder.read()
    recipe, dataset = record["settings"]["recipe"], record["settings"]["data"]["dataset"]
    test = Evaluation(dataset)
    lines = test.predict(load_model(str(run)).to(choose_device()))
    scores = {p: Evaluation(dataset, "test", p).score(lines) for p in test.benchmark.protocols}
    # Every scoring of test is kept, so that the card can say how many there were.
    record["test_scores"] = [*record.get("test_scores", []), scores]
    folder.write(**record)

    method = Path(recipe["name"]).stem.removesuffix("-short")
    suffix = "" if method == "default" else f"-{method}"
    output = results / f"{recipe['model_name']}-{dataset}{suffix}"
    model_card(record, f"runs/{output.name}").save(output / "README.md")
    (output / "predictions.txt").write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return output


if __name__ == "__main__":
    quiet_libraries()
    for path in sys.argv[1:]:
        print(record_result(Path(path), Path("hub_cards/models")))
