"""Which server a model's requests go to, and which key may go with them."""

import os
from collections.abc import Callable

from yarl import URL

from eitherway._base.settings import variable
from eitherway._models import http
from eitherway._models.exchange import Failure
from eitherway._models.model import Model


class Destination:
    """A model's server. Raises `Failure` for a blank URL, which is usually a template's mistake.

    Args:
        url_variable: The vendor's variable for another server.
        hosted: The vendor's own server.
        default: The server if none is named, where that is not `hosted`.
        expand: Completes a URL that may be abbreviated.
    """

    def __init__(
        self,
        model: Model,
        url_variable: str,
        hosted: str,
        *,
        default: str | None = None,
        expand: Callable[[str], str] = str,
    ) -> None:
        self._model, self._url_variable = model, url_variable
        # Not `variable`, which reads blank as unset. That would send a gateway's data to `hosted`.
        in_environment = os.environ.get(url_variable, default or hosted)
        url = in_environment if model.base_url is None else model.base_url
        if not url.strip():
            name = url_variable if model.base_url is None else "base_url"
            raise Failure(
                "misconfigured",
                f"{name} is blank, so nothing was sent. Set it to the server's URL, or remove it "
                "to use the default server.",
            )
        self.url = expand(url.strip())
        self.is_hosted = _origin(self.url) == _origin(hosted)

    def key(self, *names: str) -> str | None:
        """The model's own key, even a blank one, or else the first of these variables."""
        own = self._model.api_key
        key = next(filter(None, map(variable, names)), None) if own is None else own
        key = http.checked_key(key)
        # The vendor would refuse the request, but only after it had received the data.
        if self.is_hosted and not (key or http.has_key(self._model.headers or {})):
            fix = f"Set {names[0]}, or {self._url_variable} for a server of your own."
            if own is not None:
                fix = "api_key is blank. Give the key, or leave the option out."
            raise Failure("misconfigured", fix)
        return key


def _origin(url: str) -> tuple[str, str | None, int | None] | None:
    try:
        parsed = URL(url)
        return parsed.scheme, parsed.host, parsed.port
    except ValueError:  # `JsonApi` says what is wrong with it.
        return None
