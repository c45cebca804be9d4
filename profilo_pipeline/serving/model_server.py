"""Starting an OpenAI-compatible server for a deployment: vLLM where it is installed, otherwise `transformers serve`."""

import json
import sys

from profilo_pipeline.errors import ProfiloError
from profilo_pipeline.serving.deployment import Deployment
from profilo_pipeline.serving.processes import Server, find_program
from profilo_pipeline.settings import SERVED_MODEL_NAME, Settings

CONTEXT_TOKENS = 2048
# The only values that vLLM takes for --max-lora-rank.
_VLLM_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)


def backend() -> str:
    return "vllm" if find_program("vllm") else "transformers"


def start_model_server(deployment: Deployment, settings: Settings) -> Server:
    address = ["--host", settings.host, "--port", str(settings.ports["model"])]
    health, logs = f"{settings.url('model')}/health", settings.home / "logs"
    if vllm := find_program("vllm"):
        return Server("model", [vllm, "serve", *_vllm_arguments(deployment, settings), *address], health, logs)
    if not deployment.merged:
        raise ProfiloError(
            "the model was deployed for vLLM, which is no longer installed; `profilo run` deploys it again"
        )
    # This server names a model by its path, so it runs beside a folder that has the served name.
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", SERVED_MODEL_NAME, *address]
    beside = (settings.home / deployment.merged).parent
    return Server("model", command, health, logs, environment={"USE_HUB_KERNELS": "NO"}, folder=beside)


def _vllm_arguments(deployment: Deployment, settings: Settings) -> list[str]:
    """The base model and the adapter apart: a merged model's saved config can load wrongly in an older vLLM."""
    adapter = settings.home / deployment.adapter
    rank = json.loads((adapter / "adapter_config.json").read_bytes())["r"]
    options = {
        "--served-model-name": "base",
        "--max-model-len": CONTEXT_TOKENS,
        "--max-lora-rank": next((allowed for allowed in _VLLM_RANKS if allowed >= rank), rank),
        "--lora-modules": json.dumps({"name": SERVED_MODEL_NAME, "path": str(adapter)}),
        # Output under a schema can otherwise loop on whitespace.
        "--structured-outputs-config": json.dumps({"backend": "xgrammar", "disable_any_whitespace": True}),
    }
    return [deployment.base_model, "--enable-lora", *(str(word) for option in options.items() for word in option)]
