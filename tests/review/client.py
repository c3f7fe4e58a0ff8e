"""Asks a running `serve`, as a program would."""

import json
from contextlib import closing
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from tests.support import validate


class Client(NamedTuple):
    url: str

    def request(self, method, target, **headers):
        with closing(HTTPConnection(urlsplit(self.url).netloc, timeout=180)) as connection:
            connection.request(method, target, headers=headers)
            response = connection.getresponse()
            return response.status, response.headers, response.read().decode()

    def get(self, path, status=200, **query):
        found, _, text = self.request("GET", f"{path}?{urlencode(query)}")
        assert found == status, text
        return text

    def api(self, view, **query):
        """The view, once the answer has been validated against its schema."""
        document = json.loads(self.get(f"/api/{view}", **query))
        return validate(document, "diff") if view == "review" else validate(document, "serve")[view]
