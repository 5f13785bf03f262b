"""The samples of a race and the conditions that they were taken under, as `--json` writes and `--add` reads them."""

import dataclasses
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from race import report
from toolbox import Failure


@dataclass(frozen=True)
class Conditions:
    machine: str
    kafka_version: str
    scale: float

    def __str__(self) -> str:
        scaled = "" if self.scale == 1 else f"; sizes and counts are {self.scale:g} times what the rows say"
        return f"Kafka {self.kafka_version}; {self.machine}{scaled}"


@dataclass
class Results:
    conditions: Conditions
    samples: report.Samples = dataclasses.field(default_factory=dict)

    def add(self, other: "Results") -> None:
        if other.conditions != self.conditions:
            raise Failure(f"samples from '{other.conditions}' cannot be added to those from '{self.conditions}'")
        for figure, by_system in other.samples.items():
            for system, values in by_system.items():
                self.samples.setdefault(figure, {}).setdefault(system, []).extend(values)

    def save(self, file: Path, options: Mapping[str, object]) -> None:
        content = {
            "machine": self.conditions.machine,
            "kafka_version": self.conditions.kafka_version,
            "options": {**options, "scale": self.conditions.scale},
            "figures": [dataclasses.asdict(row) for row in report.summarise(self.samples)],
            "samples": self.samples,
        }
        file.write_text(json.dumps(content, indent=2, default=str) + "\n")


def load(file: Path) -> Results:
    try:
        content = json.loads(file.read_bytes())
        conditions = Conditions(content["machine"], content["kafka_version"], float(content["options"]["scale"]))
        lists = [values for by_system in content["samples"].values() for values in by_system.values()]
        if all(values and all(map(math.isfinite, values)) for values in lists):
            return Results(conditions, content["samples"])
    except json.JSONDecodeError as problem:
        raise Failure(f"{file} is not JSON: {problem}") from problem
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    raise Failure(f"{file} does not hold the machine, options and samples that --json writes")
