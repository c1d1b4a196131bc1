"""Registers the models with Transformers' Auto classes and `pipeline`."""

from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from .models.classes import MODEL_CLASSES
from .pipeline import TASK, KbDialoguePipeline

for name, model_class in MODEL_CLASSES.items():
    AutoConfig.register(name, model_class.config_class)
    AutoModelForSeq2SeqLM.register(model_class.config_class, model_class)
    AutoProcessor.register(model_class.config_class, model_class.processor_class)

PIPELINE_REGISTRY.register_pipeline(TASK, KbDialoguePipeline, AutoModelForSeq2SeqLM, type="text")
