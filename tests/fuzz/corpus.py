"""The targets, and the inputs that are kept for each."""

from importlib import import_module
from pathlib import Path
from types import ModuleType

FINDS = Path(__file__).with_name("finds")
NAMES = sorted(path.stem for path in Path(__file__).with_name("targets").glob("*.py"))


def target(name: str) -> ModuleType:
    return import_module(f"fuzz.targets.{name}")


def seeds(name: str) -> list[bytes]:
    return [seed.encode() if isinstance(seed, str) else seed for seed in target(name).SEEDS]


def finds(name: str) -> list[Path]:
    return sorted((FINDS / name).glob("*"))


def environment(scratch: Path) -> dict[str, str]:
    return {"HOME": str(scratch), "GATEWRIGHT_HOME": str(scratch / "state")}


def text_of(data: bytes) -> str:
    """Any text that JSON can carry, half surrogate pairs included."""
    try:
        return data.decode(errors="surrogatepass")
    except UnicodeDecodeError:
        return data.decode(errors="replace")
