"""Asking an OpenAI-compatible server for a diagnosis."""

import httpx

from profilo_pipeline.errors import ModelError
from profilo_pipeline.prompting.answer import MOST_ANSWER_TOKENS, Answer, answer_schema, grounded_answer
from profilo_pipeline.prompting.prompt import Prompt
from profilo_pipeline.settings import SERVED_MODEL_NAME


def ask(url: str, prompt: Prompt, timeout_s: float) -> Answer:
    labels = list(prompt.shown)
    request = {
        "model": SERVED_MODEL_NAME,
        "messages": prompt.messages,
        "temperature": 0,
        "max_tokens": MOST_ANSWER_TOKENS,
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "diagnosis", "schema": answer_schema(labels)},
        },
    }
    try:
        # trust_env: a proxy that is set for the internet cannot reach this machine's loopback.
        response = httpx.post(f"{url}/v1/chat/completions", json=request, timeout=timeout_s, trust_env=False)
        text = response.raise_for_status().json()["choices"][0]["message"]["content"] or ""
    except httpx.ConnectError as error:
        raise ModelError(f"no model server answers at {url}; `profilo up` starts it") from error
    except httpx.TimeoutException as error:
        raise ModelError(f"the server at {url} did not answer within {timeout_s:.0f} s") from error
    except httpx.HTTPStatusError as error:
        raise ModelError(f"the server at {url} answered with status {error.response.status_code}") from error
    except (httpx.HTTPError, ValueError, LookupError, TypeError) as error:
        raise ModelError(f"the server at {url} sent no chat completion") from error
    return grounded_answer(str(text), prompt.text, labels)
