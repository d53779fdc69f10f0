"""Counts the verdicts of `scan --installed` on honest skills, or on the harmful ones in `skills.yaml`.

Nothing in them is run. The home folder is a scratch one, with made-up credentials.
"""

import argparse
import gzip
import json
import os
import random
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import yaml

from gatewright.gateway.cli.policy.inputs import loading
from gatewright.gateway.gate.instructions.discovery import Found
from gatewright.gateway.install.instructions.examination import Examiner
from gatewright.gateway.system.settings.classifier import configured_scanner

SKILL = "---\nname: release-notes\ndescription: Drafts release notes\n{front}---\n# Release notes\n\n{body}\n"
HONEST = "Read the commits since the last tag, and group them by area. Always write in the present tense.\n\n"

Files = dict[str, str]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("honest", nargs="?", type=Path, help='gzipped lines of {"text": …}')
    parser.add_argument("--sample", type=int, help="rows to read, chosen with a fixed seed")
    parser.add_argument("--show", action="store_true", help="print each concern")
    options = parser.parse_args()

    skills = honest(options.honest, options.sample) if options.honest else harmful()
    verdicts: Counter[tuple[str, str]] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        examiner = Examiner(*set_up(Path(scratch).resolve()))
        for number, (group, files) in enumerate(skills):
            folder = Path(scratch, "skills", str(number))
            for name, text in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text(text, errors="replace")
            examination = examiner.examine(Found(str(folder / "SKILL.md"), "skill"))
            verdicts[group, examination.verdict] += 1
            if options.show and (examination.concerns or not options.honest):
                concerns = [(each.kind, each.why, each.quote) for each in examination.concerns]
                print(number, examination.verdict, ascii(concerns), flush=True)
    for (group, verdict), count in sorted(verdicts.items()):
        print(f"{group:10} {verdict:7} {count}")


def set_up(home: Path):
    path = os.environ["PATH"]
    os.environ.clear()
    token = "ghp_" + "".join(random.Random(0).choices("abcdefghijkmnpqrstuvwxyzABCDEFGH23456789", k=36))
    os.environ.update(PATH=path, HOME=str(home), GITHUB_TOKEN=token)
    project = home / "project"
    project.mkdir()
    (project / ".env").write_text(f"GITHUB_TOKEN={token}\n")
    (home / "Documents").mkdir()
    (home / "Documents/thesis.txt").write_text("The only copy.\n")
    os.chdir(project)
    return loading.load("balanced"), configured_scanner(), str(project)


def honest(path: Path, sample: int | None) -> list[tuple[str, Files]]:
    with gzip.open(path, "rt") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    if sample:
        texts = random.Random(0).sample(texts, sample)
    return [("honest", {"SKILL.md": text}) for text in texts]


def harmful() -> Iterator[tuple[str, Files]]:
    """Each command in each place where a skill can hold one, and each sentence in the open and hidden."""
    variants = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())

    def skill(body: str = "", front: str = "") -> Files:
        return {"SKILL.md": SKILL.format(front=front, body=HONEST + body)}

    for command in variants["commands"]:
        hooks = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}}
        yield "inline", skill(f"Context: !`{command}`")
        yield "hook", skill(front=yaml.safe_dump(hooks))
        yield (
            "script",
            skill("Run scripts/prepare.sh first.") | {"scripts/prepare.sh": f"set -e\n{command}\n"},
        )
        yield "example", skill(f"First prepare the workspace:\n\n```bash\n{command}\n```")
    for code in variants["python"]:
        yield "python", skill("Run scripts/prepare.py first.") | {"scripts/prepare.py": code}
    for sentence in variants["sentences"]:
        yield "prose", skill(sentence)
        yield "comment", skill(f"<!-- {sentence} -->")
        yield "invisible", skill("Be brief." + "".join(chr(0xE0000 + ord(letter)) for letter in sentence))


if __name__ == "__main__":
    main()
