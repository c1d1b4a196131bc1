"""Train CMET on the synthetic sample with the stock Trainer, on one device or several.

[accelerate launch | python] examples/stock_trainer.py OUTPUT_FOLDER [STEPS]
"""

import sys

from transformers import Trainer, TrainingArguments, pipeline, set_seed

from kbdialog import CmetForDialogue, CmetProcessor
from kbdialog.data.sample import sample_dialogues, sample_kb
from kbdialog.training.batching import TurnDataset
from kbdialog.training.recipe import load_recipe

output, steps = sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 300
set_seed(0)
dialogues = sample_dialogues(300)
processor = CmetProcessor.fit(load_recipe("cmet", "default").config(), sample_kb(), dialogues)
arguments = TrainingArguments(
    output,
    max_steps=steps,
    learning_rate=2e-3,
    per_device_train_batch_size=16,
    save_strategy="no",
    remove_unused_columns=False,  # the collator needs features that `forward` does not name
    use_cache=True,  # the Trainer copies this into the saved config
)
trainer = Trainer(
    model=CmetForDialogue.from_processor(processor),
    args=arguments,
    train_dataset=TurnDataset(processor.examples(dialogues)),
    data_collator=processor.collate,
)
trainer.train()

if trainer.is_world_process_zero():
    trainer.model.save_pretrained(output)  # `save_model` would add a pickle of the arguments
    print("bot:", pipeline("kb-dialogue", model=output)("Any cheap thai place?")["text"])
