#!/usr/bin/env bash
# Install from a wheel and from a git URL, each into a fresh environment, and run the main job there.
# The git URL installs the last commit.
set -euo pipefail
checkout="$(cd "$(dirname "$0")/.." && pwd)"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$checkout/examples/shops.csv" .
printf '[datasets.synthetic.simulation]\nturns = 500\n' >short.toml
"$checkout/.venv/bin/pip" wheel --quiet --no-deps --wheel-dir . "$checkout"

for source in ./kbdialog-*.whl "git+file://$checkout"; do
  "${PYTHON:-python3}" -m venv --clear env
  env/bin/pip install --quiet --constraint "$checkout/requirements-dev.txt" "$source"
  env/bin/kbdialog ask --kb shops.csv "what is the phone number of Dog Ear Books?" | grep "^bot: .* is 555-0105\.$"
  rm -rf run
  env/bin/kbdialog train --model eco --kb shops.csv --recipe short.toml --max-steps 5 --output run
  echo "any bakery?" | env/bin/kbdialog chat run | grep "^bot: "
  env/bin/python - <<'PROGRAM'
from importlib.resources import files

import evaluate

package = files("kbdialog")
assert "site-packages" in str(package) and (package / "py.typed").is_file()
for metric in ("df_net", "gpt_ke", "q_tod"):
    evaluate.load(str(package / f"metrics/{metric}.py"))
PROGRAM
  echo "Installed and ran: $source"
done
