"""Reading pages and sending their forms as a browser without JavaScript would."""

import html
import re
from html.parser import HTMLParser


def text_of(page, start=""):
    """The words of a page, from the element whose id is `start`, with each run of spaces as one."""
    markup = page.text.partition(f'id="{start}"')[2].partition(">")[2] if start else page.text
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def state_of(page, question):
    """What a page says about whether this question is saved."""
    markup = page.text.partition(f'id="{question}-state" ')[2].partition(">")[2].partition("</article>")[0]
    markup = re.sub(r'<p class="draft.*?</p>', "", markup, flags=re.DOTALL)  # only a script shows this
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


class Form(HTMLParser):
    """The last form of a page."""

    def __init__(self, http, page):
        super().__init__()
        self.http, self.address, self._textarea = http, str(page.url), None
        self.feed(page.text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.action, self.fields, self.marked, self.buttons = given.get("action", self.address), {}, [], []
        elif tag == "button" and "name" in given:
            self.buttons.append((given["name"], given["value"]))
        elif tag in ("input", "textarea"):
            self.fields[given["name"]] = given.get("value", "")
            self.marked += [given["name"]] if "aria-invalid" in given else []
        self._textarea = given["name"] if tag == "textarea" else None

    def handle_data(self, data):
        if self._textarea:
            self.fields[self._textarea] += data

    def handle_endtag(self, tag):
        self._textarea = None

    def type(self, question, *texts, reason=None):
        typed = {f"{question} {place}": text for place, text in enumerate(texts)}
        assert typed.keys() <= self.fields.keys()
        self.fields |= typed | ({} if reason is None else {f"{question} reason": reason})
        return self

    def send(self, button=None):
        assert button is None or button in self.buttons, self.buttons
        return self.http.post(self.action, data=self.fields | dict([button] if button else []), follow_redirects=True)


def form_at(http, address):
    return Form(http, http.get(address))
