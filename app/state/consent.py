"""The Python files that the user has agreed to run, each as it read when they agreed."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from asymmetry.engine.frontend.data import read_code
from asymmetry.engine.frontend.experiments import Kind, PythonFunction
from asymmetry.engine.frontend.results import Result
from asymmetry.engine.frontend.system import ConsentRequired


@dataclass(frozen=True)
class Code:
    file: Path
    text: str


def code_of(symmetries: Iterable[Kind]) -> list[Code]:
    """Reads the files, and runs nothing."""
    files = dict.fromkeys(each.file for each in symmetries if isinstance(each, PythonFunction))
    return [Code(file, read_code(file)) for file in files]


def code_in(result: Result) -> list[Code]:
    """As it was in the run. A run that never began has none, and needs the files."""
    files = (each.file for each in result.experiment.symmetry if isinstance(each, PythonFunction))
    return [Code(file, result.code.get(file.as_posix()) or read_code(file)) for file in dict.fromkeys(files)]


@dataclass(frozen=True)
class Consent:
    agreed: frozenset[Code] = frozenset()

    def including(self, code: Code) -> "Consent":
        return Consent(self.agreed | {code})

    def covers(self, result: Result) -> bool:
        return all(Code(Path(file), text) in self.agreed for file, text in result.code.items())

    def source_of(self, file: Path) -> str:
        code = Code(file, read_code(file))
        if code not in self.agreed:
            raise ConsentRequired(f"The code in {file.name} runs only once you allow it.")
        return code.text
