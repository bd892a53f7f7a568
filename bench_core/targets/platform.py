"""The banking platform: a preset of the HTTP target. It looks up the customer and the policies by itself."""

import os
from dataclasses import replace

from pydantic import ValidationError

from bench_core.config.models import ModelConfig
from bench_core.errors import InputError
from bench_core.schema import Prompt, Response
from bench_core.targets.base import CallError
from bench_core.targets.http import HttpTarget

_REQUEST = {"customer_id": "{{customer_id}}", "scenario": "{{scenario}}", "blueprint": "{{blueprint}}"}
_ANSWER = "agent_output || response || @"


class PlatformTarget(HttpTarget):
    def __init__(self, config: ModelConfig) -> None:
        # Naming an address in the config is consent enough, unless the switch says no.
        switch = os.environ.get("BANKING_PLATFORM_ENABLED", "").strip().lower()
        if switch not in ("1", "true", "yes", "on") and (switch or not config.api_base):
            raise InputError("the banking platform is disabled. Set BANKING_PLATFORM_ENABLED=true to use it.")
        url = config.api_base or os.environ.get("BANKING_PLATFORM_URL", "").strip()
        preset = {
            "api_base": f"{url.rstrip('/')}/pipeline/run",
            "request": config.request or _REQUEST,
            "response_paths": {"answer": _ANSWER, **config.response_paths},
        }
        try:
            settings = ModelConfig.model_validate(config.model_dump() | preset)
        except ValidationError:
            raise InputError("set BANKING_PLATFORM_URL to the platform's http(s) URL, without credentials") from None
        super().__init__(settings)

    async def send(self, prompt: Prompt, repeat: int) -> Response:
        if "scenario" not in prompt.inputs:
            raise CallError("the banking platform answers governed cases, and this task is not one", "task")
        inputs = {**prompt.inputs, "blueprint": prompt.inputs["scenario"].upper()}
        return await super().send(replace(prompt, inputs=inputs), repeat)
