"""A stand-in for GitHub Enterprise Server, built from the facts in its API description."""

from tests.support.stand_in import FORK_HEAD, HEAD, LINE, NEWER_HEAD, PATH, Refusal, StandIn, route

REPO = "/repos/acme/shop"
STATES = {"open", "closed", "all"}
BODY = 65_536


def repository(name, visibility="private", archived=False):
    owner = name.partition("/")[0]
    return {
        "full_name": name,
        "owner": {"login": owner, "type": "User" if owner == "bot" else "Organization"},
        "default_branch": "main",
        "private": visibility != "public",
        "visibility": visibility,
        "archived": archived,
    }


REPOSITORIES = [
    repository("acme/shop"),
    repository("acme/site", "public", archived=True),
    repository("acme/wiki", "internal"),
    repository("bot/notes"),
]


class GitHubStandIn(StandIn):
    kind, prefix, name = "github", "/api/v3", "acme/shop"
    states = {"pending": "pending", "success": "success", "failure": "failure", "error": "error"}

    def __init__(self, service):
        super().__init__(service)
        # A fine-grained token gets no such header, and some lists may be closed to it.
        self.headers, self.closed = {"X-OAuth-Scopes": "read:org, repo"}, set()
        self.pulls = []
        self.add_pull("work", NEWER_HEAD, "dev")
        self.add_pull("fix", FORK_HEAD, "stranger", repo={"id": 2}, draft=True)
        self.add_pull("gone", "d" * 40, "stranger", repo=None)
        self.add_pull("old", "e" * 40, "dev", state="closed")

    def add_pull(self, branch, sha, user, state="open", draft=False, **head):
        number = len(self.pulls) + 1
        return self.keep(
            self.pulls,
            number=number,
            title=branch,
            state=state,
            draft=draft,
            user={"login": user},
            head={"ref": branch, "sha": sha, "repo": {"id": 1}, **head},
            base={"ref": "main", "repo": {"id": 1}},
            html_url=f"{self.url}/acme/shop/pull/{number}",
        )

    def add_noise(self, body):
        for user in ({"login": "stranger"}, None):
            for kind in ("issues", "pulls"):
                self.keep(self.comments, kind=kind, user=user, body=body)
        self.keep(self.issues, user="stranger", body=body, html_url="theirs")
        self.keep(self.issues, user="bot", body=body, html_url="a pull", pull_request={})
        self.keep(self.issues, user="bot", body=None, html_url="empty")

    def next_page(self, page):
        return {"Link": f'<{self.url}/elsewhere?page={page}>; rel="next"'}

    def invalid(self, field):
        errors = [{"field": field, "code": "invalid"}]
        return Refusal(422, {"message": "Validation Failed", "errors": errors})

    def need(self, permission):
        if permission in self.closed:
            headers = {"X-Accepted-GitHub-Permissions": f"{permission}=read"}
            raise Refusal(403, {"message": "Not for this token"}, headers)

    @route("GET", "/user")
    def user(self):
        return {"login": "bot"}

    @route("GET", "/user/orgs")
    def organisations(self):
        return [{"login": "acme"}] if self.headers else []

    @route("GET", "/user/repos", affiliation={"owner"}, visibility={"all", "public", "private"})
    def own_repositories(self, affiliation=None, visibility=None):
        return REPOSITORIES[3:] if affiliation else REPOSITORIES

    @route("GET", "/orgs/acme/repos", sort={"created", "updated", "pushed", "full_name"})
    def repositories(self, sort=None):
        return REPOSITORIES[:3]

    @route("GET", REPO)
    def repository(self):
        return REPOSITORIES[0]

    @route("GET", f"{REPO}/commits")
    def commits(self):
        self.need("contents")
        return [{"sha": HEAD}]

    @route("GET", f"{REPO}/commits/HEAD/statuses")
    def list_statuses(self):
        self.need("statuses")
        return self.statuses

    @route("GET", f"{REPO}/collaborators/(dev|reader|stranger)/permission")
    def permission(self, user):
        return {"permission": {"dev": "write", "reader": "read", "stranger": "none"}[user]}

    @route("GET", f"{REPO}/pulls", state=STATES, head=str)
    def list_pulls(self, state="open", head=""):
        self.need("pull_requests")
        pulls = [pull for pull in self.pulls if state in ("all", pull["state"])]
        return [pull for pull in pulls if ":" not in head or head == f"acme:{pull['head']['ref']}"]

    @route(
        "POST",
        f"{REPO}/pulls",
        ["head", "base", "title"],
        head=str,
        base={"main"},
        title=256,
        body=BODY,
    )
    def open_pull(self, head, **fields):
        return self.add_pull(head, "f" * 40, "bot")

    @route("GET", f"{REPO}/(issues|pulls)/1/comments")
    def list_comments(self, kind):
        return [comment for comment in self.comments if comment["kind"] == kind]

    @route("POST", f"{REPO}/issues/1/comments", ["body"], body=BODY)
    def add_comment(self, body):
        return self.keep(self.comments, kind="issues", user={"login": "bot"}, body=body)

    @route("PATCH", rf"{REPO}/issues/comments/(\d+)", ["body"], body=BODY)
    def edit_comment(self, number, body):
        self.comments[int(number) - 1]["body"] = body
        return self.comments[int(number) - 1]

    @route(
        "POST",
        f"{REPO}/pulls/1/comments",
        ["body", "commit_id", "path", "line", "side"],
        body=BODY,
        commit_id={HEAD, NEWER_HEAD},
        path={PATH},
        line={LINE},
        side={"RIGHT"},
    )
    def add_line_comment(self, body, **position):
        return self.keep(self.comments, kind="pulls", user={"login": "bot"}, body=body)

    @route(
        "POST",
        f"{REPO}/statuses/({HEAD}|{FORK_HEAD})",
        ["state"],
        state=set(states),
        context=str,
        description=140,
        target_url=str | None,
    )
    def set_status(self, sha, context="default", **status):
        if max(status.get("description", "") + " ") > "\uffff":
            raise self.invalid("description")
        if status.get("target_url") == "":
            raise self.invalid("target_url")
        return self.keep(self.statuses, sha=sha, name=context, **status)

    @route("GET", f"{REPO}/issues", state=STATES, creator=str)
    def list_issues(self, state="open", creator=None):
        self.need("issues")
        issues = [one for one in self.issues if state in ("all", one.get("state", "open"))]
        return [one for one in issues if creator in (None, one["user"])]

    @route("POST", f"{REPO}/issues", ["title"], title=256, body=BODY)
    def open_issue(self, title, body=None):
        address = f"{self.url}/acme/shop/issues/{len(self.issues) + 1}"
        return self.keep(self.issues, user="bot", body=body, html_url=address)
