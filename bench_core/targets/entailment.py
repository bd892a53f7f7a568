"""The entailment model as a judge's provider. It is sent pairs of texts, and gives three probabilities for each."""

import asyncio
import json
from collections.abc import Sequence

from bench_core.config.models import ModelConfig
from bench_core.schema import Prompt, Response
from bench_core.targets.base import CallError
from bench_core.targets.nli import Inference, Pair, entailment, load_model

_PAIRS = "entailment_pairs"


def pairs_prompt(pairs: Sequence[Pair]) -> Prompt:
    return Prompt([{"role": "user", "content": json.dumps(pairs, ensure_ascii=False)}], inputs={_PAIRS: list(pairs)})


def inferences_in(reply: Response) -> list[Inference]:
    return [(entails, neutral, contradicts) for entails, neutral, contradicts in json.loads(reply.text)]


class EntailmentTarget:
    def __init__(self, config: ModelConfig) -> None:
        self._model = config.model
        load_model(self._model)

    async def send(self, prompt: Prompt, repeat: int) -> Response:
        if _PAIRS not in prompt.inputs:
            raise CallError(
                "the entailment model checks answers against references and passages, and can do nothing else. "
                "This needs a language model.",
                "fatal",
            )
        inferences = await asyncio.to_thread(entailment, prompt.inputs[_PAIRS], self._model)
        return Response(text=json.dumps([[round(share, 4) for share in each] for each in inferences]), cost=0)

    async def close(self) -> None:
        return None
