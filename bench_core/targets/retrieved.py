"""A system with a `corpus`. Its passages were found before the call, and come with the prompt."""

from dataclasses import dataclass

from bench_core.schema import Prompt, Response
from bench_core.targets.base import Target


@dataclass
class WithPassages:
    """Reports the prompt's passages as what was retrieved. Without `inner`, they are the whole reply."""

    inner: Target | None

    async def send(self, prompt: Prompt, repeat: int) -> Response:
        response = Response(cost=0.0) if self.inner is None else await self.inner.send(prompt, repeat)
        return response.model_copy(update={"retrieved": prompt.retrieved})

    async def close(self) -> None:
        if self.inner is not None:
            await self.inner.close()
