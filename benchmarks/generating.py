"""Synthetic examples a second, on one core, at each stage from the workload model to the prompt.

.venv/bin/python benchmarks/generating.py
"""

import time

from profilo_pipeline.examples.labelled import Labelled, to_examples
from profilo_pipeline.synthetic.generator import generate


def main() -> None:
    start = time.perf_counter()

    def report(stage: str) -> None:
        print(f"{stage}: {len(samples) / (time.perf_counter() - start):.0f} a second")

    samples = list(generate({"train": 60}, seed=0))
    report("simulated and written")
    labelled = [Labelled(sample.id, sample.read(), "synthetic", **sample.about) for sample in samples]
    report("and read back")
    to_examples(labelled, "short")
    report("and made into a prompt with its answer")


if __name__ == "__main__":
    main()
