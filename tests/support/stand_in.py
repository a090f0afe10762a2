"""What the stand-ins for GitHub and GitLab share: routes that refuse whatever they do not list."""

import re
from urllib.parse import parse_qsl, urlsplit

TOKEN = "token-of-the-bot"
HEAD, NEWER_HEAD, FORK_HEAD = "a" * 40, "b" * 40, "c" * 40
# The one line that pull request 1 adds, in a file that it renames.
OLD_PATH, PATH, LINE = "old.py", "new.py", 2


class Refusal(Exception):
    """Its arguments are the answer."""


def route(method, pattern, required=(), **fields):
    """A field's rule is a type, a set of choices, or the most characters that it may have."""

    def mark(function):
        function.route = method, pattern, required, fields
        return function

    return mark


def obeys(value, rule):
    if isinstance(rule, set):
        return value in rule
    if isinstance(rule, int):
        return isinstance(value, str) and len(value) <= rule
    return isinstance(value, rule)


class StandIn:
    # Small, so that every list has several pages.
    page_size = 2

    def __init__(self, service):
        self.url, self.headers = service.url, {}
        self.comments, self.issues, self.statuses = [], [], []
        service.answer = self.answer

    def answer(self, request):
        try:
            if request.headers["Authorization"] != f"Bearer {TOKEN}":
                raise Refusal(401, {"message": "Unknown token"})
            result, page, size = self.dispatch(request)
        except Refusal as refusal:
            return refusal.args
        headers = dict(self.headers)
        if isinstance(result, list):
            if len(result) > page * size:
                headers |= self.next_page(page + 1)
            result = result[(page - 1) * size : page * size]
        return 201 if request.method == "POST" else 200, result, headers

    def dispatch(self, request):
        address = urlsplit(request.path)
        given = dict(parse_qsl(address.query)) if request.method == "GET" else request.body
        page, size = int(given.pop("page", 1)), int(given.pop("per_page", 20))
        for function in vars(type(self)).values():
            method, pattern, required, rules = getattr(function, "route", ("", "", (), {}))
            match = re.fullmatch(self.prefix + pattern, address.path)
            if method == request.method and match:
                faults = [name for name in required if not given.get(name)]
                faults += [name for name in given if not obeys(given[name], rules.get(name, set()))]
                if faults:
                    raise self.invalid(faults[0])
                return function(self, *match.groups(), **given), page, min(size, self.page_size)
        raise Refusal(404, {"message": "Not Found"})

    def keep(self, items, **item):
        items.append({"id": len(items) + 1, **item})
        return items[-1]
