"""Registers the models with Transformers' Auto classes and `pipeline`."""

import logging

from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from .models.classes import CHECKPOINT_CLASSES, MODEL_CLASSES
from .models.parser.shipped import SHIPPED
from .pipeline import TASK, KbDialoguePipeline

for name, model_class in CHECKPOINT_CLASSES.items():
    auto_class = AutoModelForSeq2SeqLM if name in MODEL_CLASSES else AutoModel
    AutoConfig.register(name, model_class.config_class)
    auto_class.register(model_class.config_class, model_class)
    AutoProcessor.register(model_class.config_class, model_class.processor_class)

PIPELINE_REGISTRY.register_pipeline(
    TASK,
    KbDialoguePipeline,
    (AutoModelForSeq2SeqLM, AutoModel),
    default={"model": (str(SHIPPED), "main")},
    type="text",
)
# Transformers warns that a default model may change. Ours is pinned by the package's version.
logging.getLogger("transformers.pipelines").addFilter(
    lambda record: f"defaulted to {SHIPPED}" not in record.getMessage()
)
