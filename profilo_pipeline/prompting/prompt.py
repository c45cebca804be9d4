"""The prompt: the measurements that stand out most, each with a word for how, then the user's own words.

A small model learns little from bare numbers in any order, and on a CPU every token is training time.
"""

import textwrap
from dataclasses import dataclass

from profilo_pipeline.diagnosis.evidence.model import Evidence, Measurement, Subject

# An adapter answers well only to the prompt that it was trained on. Raise this when the prompt's form changes.
PROMPT_VERSION = 1
MOST_MEASUREMENTS = 4
MOST_WORD_CHARACTERS = 160

Message = dict[str, str]


@dataclass(frozen=True)
class Prompt:
    text: str
    shown: dict[str, tuple[Measurement, Subject]]  # by label: what an answer may cite

    @property
    def messages(self) -> list[Message]:
        return as_messages(self.text)


def as_messages(text: str) -> list[Message]:
    # Without a system message, chat templates put in a long one of their own.
    return [{"role": "system", "content": "Find the bottleneck"}, {"role": "user", "content": text}]


def build_prompt(evidence: Evidence) -> Prompt:
    measured = [(each, subject) for subject in evidence.subjects for each in subject.measurements.values()]
    shown: dict[str, tuple[Measurement, Subject]] = {}
    for measurement, subject in sorted(measured, key=lambda pair: -_prominence(pair[0]) * pair[1].weight):
        if len(shown) < MOST_MEASUREMENTS:
            shown.setdefault(measurement.kind.label, (measurement, subject))
    lines = [f"{label} {measurement} {_word(measurement)}".strip() for label, (measurement, _) in shown.items()]
    # "<|" opens the control tokens of chat templates; pasted text must not end its own turn.
    words = textwrap.shorten(evidence.words.replace("<|", "< |"), MOST_WORD_CHARACTERS, placeholder="...")
    return Prompt("\n".join([*(lines or ["no measurements"]), *([f"User: {words}"] if words else [])]), shown)


def _word(measurement: Measurement) -> str:
    if measurement.is_good:
        return "good"
    return "high" if measurement.is_high else "low" if measurement.is_low else "normal"


def _prominence(measurement: Measurement) -> float:
    """Over 1 outside the normal range, and the more the farther; near a ceiling comes next."""
    kind, value = measurement.kind, measurement.value
    if measurement.is_high:
        return 2 - (kind.high or 0) / value
    if measurement.is_low:
        return 1.5 - 0.5 * value / (kind.low or 1)
    if measurement.is_good:
        return 0.9
    return 0.1 + 0.4 * value / 100 if kind.unit == "%" else 0.1
