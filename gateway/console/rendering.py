"""Fills the templates. Every value that they print passes through `shown`, and is then escaped."""

import json
from datetime import datetime
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup

from gatewright.gateway.gate.question import BLANKS
from gatewright.gateway.system.terminal import visible
from gatewright.policies import LABELS

MAX_TEXT_LENGTH = 20_000
MAX_LINK_LENGTH = 2000


def shown(value: object, longest: int = MAX_TEXT_LENGTH) -> str:
    """Any value as one bounded line, with nothing in it that cannot be seen."""
    if value is None:
        return ""
    text = str(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    if len(text) > longest:  # both ends of a path or a command matter more than its middle
        gap = "…" if longest < MAX_TEXT_LENGTH else f" ({len(text) - longest:,} characters NOT SHOWN) "
        text = f"{text[: longest // 2]}{gap}{text[-(longest // 2) :]}"
    return BLANKS.sub(lambda blank: ascii(blank[0])[1:-1], visible(text))


def link(path: str, **query: object) -> str:
    """Builds a URL. Names go into the query, where a slash or a scheme means nothing."""
    given = {name: str(value)[:MAX_LINK_LENGTH] for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given, errors='replace')}" if given else path


def local(time: str | float, form: str = "%Y-%m-%d %H:%M:%S") -> str:
    try:
        moment = datetime.fromisoformat(time) if isinstance(time, str) else datetime.fromtimestamp(time)
        return moment.astimezone().strftime(form)
    except (ValueError, OverflowError, OSError):
        return shown(time, 32)


def brief_time(time: str | float) -> str:
    is_today = local(time, "%F") == f"{datetime.now():%F}"
    return local(time, "%H:%M:%S" if is_today else "%b %d %H:%M")


def render(template: str, /, **values: object) -> str:
    return _ENVIRONMENT.get_template(f"{template}.html").render(values)


def _printed(value: object) -> object:
    return value if isinstance(value, Markup | jinja2.Undefined) else shown(value)


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader("gatewright.gateway.console"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=_printed,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_ENVIRONMENT.globals.update(link=link, LABELS=LABELS)
_ENVIRONMENT.filters.update(cut=shown, local=local, brief_time=brief_time, number="{:,}".format)
