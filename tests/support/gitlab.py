"""A stand-in for GitLab, built from the facts in its API documentation."""

from tests.support.stand_in import (
    FORK_HEAD,
    HEAD,
    LINE,
    NEWER_HEAD,
    OLD_PATH,
    PATH,
    Refusal,
    StandIn,
    route,
)

PROJECT = "/projects/acme%2Fweb%2Fshop"
MERGES = f"{PROJECT}/merge_requests"
FLAG = {"true", "false"}
ROLES = {"10", "20", "30", "40", "50"}
BODY = 1_000_000
MEMBERS = {"dev": 30, "reader": 20, "stranger": None}
VERSIONS = [
    {
        "id": n,
        "head_commit_sha": sha,
        "base_commit_sha": f"base{n}",
        "start_commit_sha": f"start{n}",
    }
    for n, sha in ((2, NEWER_HEAD), (1, HEAD))
]


def project(name, visibility="private", archived=False):
    owner = name.rpartition("/")[0]
    return {
        "path_with_namespace": name,
        "namespace": {"full_path": owner, "kind": "user" if owner == "bot" else "group"},
        "default_branch": "main",
        "visibility": visibility,
        "archived": archived,
    }


PROJECTS = [
    project("acme/web/shop"),
    project("acme/site", "public", archived=True),
    project("acme/wiki", "internal"),
    project("bot/notes"),
]


class GitLabStandIn(StandIn):
    kind, prefix, name = "gitlab", "/api/v4", "acme/web/shop"
    states = {"pending": "pending", "success": "success", "failure": "failed", "error": "failed"}

    def __init__(self, service):
        super().__init__(service)
        self.scopes, self.role, self.groups = ["api"], 30, ["acme", "acme/web"]
        self.merges = []
        self.add_merge("work", NEWER_HEAD, "dev")
        self.add_merge("fix", FORK_HEAD, "stranger", source=2, draft=True)
        self.add_merge("gone", "d" * 40, "stranger", source=None)
        self.add_merge("old", "e" * 40, "dev", state="merged")
        self.add_merge("unpushed", None, "dev")

    def add_merge(self, branch, sha, user, state="opened", draft=False, source=1):
        number = len(self.merges) + 1
        return self.keep(
            self.merges,
            id=900 + number,
            iid=number,
            title=branch,
            state=state,
            draft=draft,
            author={"username": user},
            sha=sha,
            source_branch=branch,
            target_branch="main",
            source_project_id=source,
            target_project_id=1,
            web_url=f"{self.url}/{self.name}/-/merge_requests/{number}",
        )

    def add_note(self, body, user="bot", kind=None, system=False):
        author = {"username": user}
        return self.keep(self.comments, body=body, author=author, type=kind, system=system)

    def add_noise(self, body):
        self.add_note(body, "stranger")
        self.add_note(body, "stranger", "DiffNote")
        self.add_note(body, system=True)
        self.keep(self.issues, user="stranger", description=body, web_url="theirs")
        for _ in range(2):
            self.keep(self.issues, user="bot", description=None, web_url="empty")

    def next_page(self, page):
        return {"X-Next-Page": page}

    def invalid(self, field):
        return Refusal(400, {"message": {field: ["is invalid"]}})

    @route("GET", "/user")
    def user(self):
        return {"username": "bot"}

    @route("GET", "/personal_access_tokens/self")
    def token(self):
        return {"scopes": self.scopes}

    @route("GET", "/groups", min_access_level=ROLES)
    def list_groups(self, **query):
        return [{"full_path": group} for group in self.groups]

    @route("GET", "/projects", min_access_level=ROLES, membership=FLAG, simple=FLAG)
    def projects(self, min_access_level=0, **query):
        return PROJECTS if self.role >= int(min_access_level) else []

    @route("GET", "/users/bot/projects")
    def own_projects(self):
        return PROJECTS[3:]

    @route("GET", "/groups/acme(%2Fweb)?/projects", include_subgroups=FLAG, with_shared=FLAG)
    def group_projects(self, subgroup, include_subgroups="false", with_shared="true"):
        own = PROJECTS[:1] if subgroup else PROJECTS[0 if include_subgroups == "true" else 1 : 3]
        return own + ([project("other/shared")] if with_shared == "true" else [])

    @route("GET", PROJECT)
    def project(self):
        return PROJECTS[0]

    @route("GET", "/users", username=str)
    def users(self, username):
        return [{"id": number} for number, name in enumerate(MEMBERS) if name == username]

    @route("GET", f"{PROJECT}/members/all/([01])")
    def member(self, number):
        return {"state": "active", "access_level": [*MEMBERS.values()][int(number)]}

    @route("GET", MERGES, state={"opened", "closed", "locked", "merged", "all"}, source_branch=str)
    def list_merges(self, state="all", source_branch=None):
        merges = [merge for merge in self.merges if state in ("all", merge["state"])]
        return [merge for merge in merges if source_branch in (None, merge["source_branch"])]

    @route(
        "POST",
        MERGES,
        ["source_branch", "target_branch", "title"],
        source_branch=str,
        target_branch={"main"},
        title=255,
        description=BODY,
    )
    def open_merge(self, source_branch, **fields):
        return self.add_merge(source_branch, "f" * 40, "bot")

    @route("GET", f"{MERGES}/1/discussions")
    def threads(self):
        return [{"notes": [note]} for note in self.comments]

    @route("POST", f"{MERGES}/1/notes", ["body"], body=BODY)
    def add_comment(self, body):
        return self.add_note(body)

    @route("PUT", rf"{MERGES}/1/notes/(\d+)", ["body"], body=BODY)
    def edit_comment(self, number, body):
        self.comments[int(number) - 1]["body"] = body
        return self.comments[int(number) - 1]

    @route("GET", f"{MERGES}/1/versions")
    def versions(self):
        return VERSIONS

    @route("GET", f"{MERGES}/1/versions/[12]")
    def version(self):
        return {"diffs": [{"old_path": OLD_PATH, "new_path": PATH}]}

    @route("POST", f"{MERGES}/1/discussions", ["body", "position"], body=BODY, position=dict)
    def add_thread(self, body, position):
        place = {"position_type": "text", "old_path": OLD_PATH, "new_path": PATH, "new_line": LINE}
        ends = ("base", "start", "head")
        valid = [place | {f"{end}_sha": v[f"{end}_commit_sha"] for end in ends} for v in VERSIONS]
        if position not in valid:
            raise self.invalid("line_code")
        return {"notes": [self.add_note(body, kind="DiffNote")]}

    @route(
        "POST",
        f"{PROJECT}/statuses/({HEAD}|{FORK_HEAD})",
        ["state"],
        state={"pending", "running", "success", "failed", "canceled", "skipped"},
        name=str,
        ref=255,
        description=255,
        target_url=255,
    )
    def set_status(self, sha, state, **status):
        if sha == FORK_HEAD and "ref" not in status:
            raise Refusal(404, {"message": "404 References for commit Not Found"})
        if status.get("target_url") == "":
            raise self.invalid("target_url")
        before = next((one["state"] for one in reversed(self.statuses) if one["sha"] == sha), None)
        if state == "pending" and before in ("pending", "running"):
            raise Refusal(400, {"message": f"Cannot transition status via :enqueue from :{before}"})
        return self.keep(self.statuses, sha=sha, state=state, **status)

    @route("GET", f"{PROJECT}/issues", scope={"created_by_me", "assigned_to_me", "all"})
    def list_issues(self, scope="all"):
        return [issue for issue in self.issues if scope == "all" or issue["user"] == "bot"]

    @route("POST", f"{PROJECT}/issues", ["title"], title=255, description=BODY)
    def open_issue(self, title, description=None):
        address = f"{self.url}/{self.name}/-/issues/{len(self.issues) + 1}"
        return self.keep(self.issues, user="bot", description=description, web_url=address)
