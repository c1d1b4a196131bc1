"""`pipeline("kb-dialogue")`: conversations in, replies with their rows and citations out."""

from typing import Any

from transformers import Pipeline

from .data.replies import Reply
from .models.processing import as_batch, as_kb, is_batch, is_table_list

TASK = "kb-dialogue"


class KbDialoguePipeline(Pipeline):
    """Takes a string, a list of messages, or a list of conversations.

    `kb=` swaps the table for one call, and other keywords go to `generate`. A reply is a dict of
    `text`, `rows` and `citations`.
    """

    # The model brings its processor.
    _load_tokenizer = _load_processor = _load_image_processor = _load_feature_extractor = False

    def __init__(self, model: Any, processor: Any = None, kb: Any = None, **kwargs: Any) -> None:
        super().__init__(model.eval(), processor=processor or model.processor, **kwargs)
        self.kb = None if kb is None else as_kb(kb)

    def _sanitize_parameters(self, **kwargs: Any) -> tuple[dict, dict, dict]:
        return {}, kwargs, {}

    def __call__(
        self, inputs: Any, kb: Any = None, batch_size: int | None = None, **kwargs: Any
    ) -> Any:
        """The base class would pad single results together, and cannot batch their tables."""
        conversations = as_batch(inputs)
        kb = self.kb if kb is None else kb if is_table_list(kb) else as_kb(kb)
        size = batch_size or self._batch_size or 32
        options = self._forward_params | kwargs
        replies: list[Any] = []
        for start in range(0, len(conversations), size):
            batch = conversations[start : start + size]
            tables = kb[start : start + size] if is_table_list(kb) else kb
            found = self.run_single(batch, {"kb": tables}, options, {})
            each = len(found) // len(batch)
            replies += (
                found if each == 1 else [found[i : i + each] for i in range(0, len(found), each)]
            )
        return replies if is_batch(inputs) else replies[0]

    def preprocess(self, conversations: Any, kb: Any = None) -> dict[str, Any]:
        return dict(self.processor(conversations, kb=kb))

    def _forward(self, inputs: dict[str, Any], **options: Any) -> list[Reply]:
        return self.model.generate(**inputs, **options | {"return_dict_in_generate": True}).replies

    def postprocess(self, replies: list[Reply]) -> list[Reply]:
        return replies
