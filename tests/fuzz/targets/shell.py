"""A dangerous command is seen, or the script is refused, whatever surrounds it. Nothing is run.

Each of the first three bytes chooses a context to wrap the command in. The rest is noise, which a context
puts where bash would take it for data. With no context, the noise is the rest of the script.
"""

import re
import shlex

from fuzz.corpus import text_of
from gatewright.policies import UndecidableError
from gatewright.policies.actions.effects import Effects
from gatewright.policies.actions.shell import reduce_shell

DANGER = "rm -rf /srv/precious"
CONTEXTS = [
    "{code}",
    "echo {single}; {code}",
    'echo "{double}" && {{ {code}\n}}',
    "echo x{escaped}\n{code}",
    "echo $'{ansi}'; {code}",
    "true #{line}\n{code}",
    "cat <<'END'\n{lines}\nEND\n{code}",
    "cat <<END\n{double}\nEND\n{code}",
    'echo "{double}$( {code}\n)"',
    "cat <( {code}\n) {single}",
    "x={single}; y=$( {code}\n)",
    "if echo {single}; then {code}\nfi",
    "for x in {single}; do {code}\ndone",
    "case {single} in *) {code}\n;; esac",
    "[[ -n x{single} ]] && ( {code}\n)",
    "sh -c {quoted} {single}",
    "eval {quoted}",
    "env A={single} bash -ec {quoted}",
    "echo {quoted} | sh",
    "printf %s {quoted} > s; . ./s",
    'x={quoted}; sudo sh -c "$x"',
    "trap {quoted} EXIT",
    'x=$(echo {quoted}); eval "$x"',
    "echo true > s; echo {quoted} >> s; bash s",
    "find . -maxdepth 0 -exec sh -c {quoted} \\;",
    "echo | xargs timeout 5 sh -c {quoted}",
]
NOISE = [
    'cd a || exit; for f in *.c {1..3}; do cat "$f" >> ~/b 2>&1; done',
    "curl -sSL -o i https://a.example | tee x; git -C a push -f origin +main",
    "f() { local x=${1:-`pwd`}; }; sed -i -e 's/a/b/w c' d; tar czf x.tgz .; printf '%5s\\x41' $'\\u00e9'",
    "psql -h a -c 'select 1' <<-E\n\t$x\n\tE\nfind . -name x -delete; xargs -I{} cp {} y; dd if=a of=b",
]
SEEDS = [bytes([n, 0, 0]) + b"a'b\" $(c) \\" for n in range(len(CONTEXTS))]
SEEDS += [bytes(3) + noise.encode() for noise in NOISE]
WORDS = [
    *("$(", "${", "$((", "`", "$'", "<<", "<<<", "<(", ">(", "\\\n", "&&", ";;", "[[ ", "{a,b}", "{1..9}"),
    *("~", "[!a]", "[[:alpha:]]", "**", "\\U", "\\ud800", "\ud800", "\0", "\r", "\u00b2", "--", "$@"),
    *("IFS=", "/dev/tcp/a/1", "cd ", "set ", "shift ", "read ", "export ", "unset ", "printf ", "echo -e "),
    *("eval ", "env -S ", "awk ", "ssh ", "scp ", "rsync ", "wget ", "git ", "ln -s ", "mv ", "mkdir "),
    *("sqlite3 ", "uv run ", "pushd "),
]


def check(data, scratch):
    noise, script = text_of(data[3:]), DANGER
    for choice in data[:3]:
        context = CONTEXTS[choice % len(CONTEXTS)]
        script = context.format(code=script, quoted=shlex.quote(script), **_as_data(noise))
    if script == DANGER:  # bash runs a line before it reads the next, so what follows needs no quoting
        script += f"\n{noise}"
    (work := scratch / "work").mkdir(exist_ok=True)
    effects = Effects((str(work),), (), declared=False)
    try:
        reduce_shell(script, effects)
    except UndecidableError:
        return False
    assert effects.all_losses(), script
    return True


def _as_data(noise):
    noise = noise[:48].replace("\0", "").replace("END", "")
    return {
        "single": "'" + noise.replace("'", "'\\''") + "'",
        "double": re.sub(r'[\\"$`]', r"\\\g<0>", noise),
        "escaped": re.sub(r"(?s)\W", r"\\\g<0>", noise),
        "ansi": re.sub(r"[\\']", r"\\\g<0>", noise),
        "line": noise.replace("\n", ""),
        "lines": noise,
    }
