"""An organiser at the pages, without a browser."""

import html
import re
from datetime import UTC, datetime
from typing import NamedTuple

from server.harness import HOUR


class Shown(NamedTuple):
    status: int
    path: str
    source: str

    @property
    def text(self):
        """What a person reads, without the long lists that drop down."""
        visible = re.sub(r"(?s)<(head|select|textarea)\b.*?</\1>|</?(bdi|b|a|time)\b[^>]*>", "", self.source)
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", visible)).split())

    @property
    def marked(self):
        """The names of the boxes that are shown as bad."""
        return set(re.findall(r'class="field-error" id="box-(\S+)-problem"', self.source))

    def hidden(self, action):
        """The hidden boxes of the first form whose address ends like this."""
        form = re.search(rf'(?s)<form method="post" action="[^"]*{action}".*?</form>', self.source)[0]
        found = re.findall(r'type="hidden" name="([^"]+)" value="([^"]*)"', form)
        return {name: html.unescape(value) for name, value in found}

    @property
    def links(self):
        """Each invitation link, by name."""
        found = re.findall(r'(?s)<label for="link-\d+"><bdi>(.*?)</bdi>.*?value="([^"]+)"', self.source)
        return {html.unescape(name): link for name, link in found}

    @property
    def tokens(self):
        return {name: link.partition("#")[2] for name, link in self.links.items()}


class Desk:
    def __init__(self, site, http):
        self.site, self.http = site, http
        self.csrf = http.get("/sign-in").text.split('name="csrf" value="')[1][:64]

    def get(self, address, **options):
        return shown(self.http.get(address, **options))

    def post(self, address, fields=None, /, *, file=None, headers=None, **named):
        data, files = {"csrf": self.csrf, **(fields or {}), **named}, file and {"file": file}
        return shown(self.http.post(address, data=data, files=files, headers=headers, follow_redirects=True))

    def later(self, hours):
        """A time as it would be typed, in UTC."""
        return f"{datetime.fromtimestamp((self.site.clock() + hours * HOUR) / 1e6, UTC):%Y-%m-%dT%H:%M}"


def shown(response):
    return Shown(response.status_code, response.url.path, response.text)


def manage(cup, part=""):
    return f"/tournaments/{cup.id}/manage{part}"


def mend(question, part=""):
    return f"/questions/{question}/manage{part}"


def asked(cup):
    return {question["title"]: question for question in cup.read("questions")["questions"]}


def paid(cup):
    return {row["forecaster"]: row["amount"] for row in cup.read("prize")["payouts"]}
