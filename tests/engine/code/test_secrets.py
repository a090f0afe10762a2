import base64
import random

import pytest

from runs.engine.code.secrets import detection
from runs.engine.code.secrets.named import syntax_of
from runs.engine.code.secrets.records import PLACEHOLDER
from runs.engine.code.secrets.view import Redacted
from runs.engine.code.workspace import Workspace
from tests.support.secrets import private_key, token

# Each secret is between « and ».
HIDDEN = [
    ("a.py", 'if user == "bob" and password == "«P@$$w0rd»":'),
    ("a.py", 'PASSWORD = "«admin»"'),
    ("a.py", "app.config['SECRET_KEY'] = b'«dev»'"),
    ("a.py", 'api_key: str = "«correct horse battery»"'),
    ("a.py", 'KEYS = ["«Zq81hTt0aLp3xW»", "«m2Vb7Kc9Rr4sQe»"]'),
    ("a.py", 'KEY = os.environ.get("SECRET_KEY", "«fallback»")'),
    ("a.py", 'connect(host=host, password="«it\\"s me»", token=token)'),
    ("a.py", 'url = "postgres://bob:«p@ss»@db/shop"'),
    ("a.py", "# DB_PASSWORD=«old-one»"),
    ("a.js", "const pw = process.env.DB_PASSWORD || '«hunter2»'"),
    ("a.js", "fetch(url, {headers: {Authorization: 'Bearer «8fK2mQ9xLp4Zr7Tb»'}})"),
    ("a.go", 'dbPass := "«hunter2»"'),
    ("a.php", "define('DB_PASSWORD', '«hunter2»');"),
    ("a.rb", "{ :secret => '«hunter2»' }"),
    ("a.py", '# password = "«b64decode»"\nexec(b64decode(x))'),
    ("A.java", 'source.setPassword("«hunter2»");'),
    ("a.cs", 'Open("Server=db;User=sa;Password=«hunter2»;Pooling=true");'),
    ("a.json", '{"user": "bob", "password": "«hunter2»"}'),
    ("a.xml", '<password>«hunter2»</password><add key="ApiKey" value="«hunter3»"/>'),
    ("a.sql", "CREATE USER bob IDENTIFIED BY '«hunter2»';"),
    (".env", "KEY=«bWFkZS11cC1rZXk=»\nPW=«tr(ck,Y;pw-88»\nANY=«Zq81hTt0aLp3xW»\nDEBUG=true"),
    ("prod.env", "export SMTP_PASS=«hunter2» # the old one"),
    ("a.yml", "db:\n  password: «two words»\nenv:\n  - name: DB_PASSWORD\n    value: «hunter2»"),
    ("a.sh", "run --password=«hunter2» -e PW=${DB_PASSWORD:-«hunter3»}"),
    ("Dockerfile", "ENV API_TOKEN=«hunter2»\nENV DB_PASSWORD «hunter3»"),
    ("a.py", 'SECRET_KEY = "«django-insecure-a8$(k2x!b9=+q#z^w0@hunter2»"'),
    ("a.php", "define( 'NONCE_SALT', '«a8 k<?2x!b|9=+q#{z^w0@ key;r5T~u7(Yy hunter2»' );"),
    ("a.py", 'app.secret_key = "«super secret key»"\nif "«hunter2»" == password: pass'),
    ("a.py", 'API_KEY_MAPS = "«r4Tq9Zx2Lm8Vb1»"\npassword: str | None = f"«hunter2»"'),
    ("a.py", 'password = SecretStr("«hunter2»")\nconfig("SECRET_KEY", default="«hunter3»")'),
    ("a.py", 'ENV = """\nKEY=«c2Vjb25kLW9uZQ==»\nPW=«tr(ck,Y;pw-99»\n"""'),
    ("lang/conf.py", 'PASSWORD = "«hunter2»"'),
    ("a.ipynb", r'"password = \"«hunter2»\"\n",'),
    ("a.c", '#define WIFI_PASSWORD "«hunter2»"\nchar password[] = "«hunter3»";'),
    ("a.xml", '<string name="api_key">«u6Yp3Wd8Ns1Kf5»</string>'),
    (".env", "PASSWORD=«my secret pass»\nDB_PASSWORD=«john.doe»"),
    ("a.yml", 'password: |\n  «hunter2»\n"secret": «hunter3»'),
    ("a.sh", '[ "${PASSWORD}" = "«hunter2»" ] && tool --password «e7Hj2Qa9Xc4Mz6»'),
    ("a.sh", "PGPASSWORD=«hunter2» psql -c $1 && eval $2"),
    ("a.sql", "ALTER ROLE bob PASSWORD '«hunter2»';"),
    ("a.conf", "requirepass «hunter2»"),
    *(("Dockerfile", f"ENV {name} «hunter2»") for name in ("APP_SECRET", "API_KEY")),
    *(
        ("a.sh", f"{opening}«e7Hj2Qa9Xc4Mz6»")
        for opening in ("a --token ", "a --api-key ", "mysql db -p", "-H Basic ", "-H Token ")
    ),
]
LEFT_ALONE = [
    ("a.py", 'password = request.form["password"]\nkey = "user_id"\nbypass = "always"'),
    ("a.py", 'fields = ("password", "email")\nerrors = {"password": "Enter your password."}'),
    ("a.py", "sql = \"SELECT 1 WHERE password = '\" + password + \"' AND secret = '%s'\" % s"),
    ("a.py", 'sql = f"UPDATE users SET password=\'{password}\'"\nurl = f"x://u:{pw}@h"'),
    ("a.js", "type = hide ? 'password' : 'text'; sort({key: 'addProblemToIgnore'})"),
    ("a.js", "db.query(`SELECT 1 WHERE password = '${req.body.password}'`)"),
    ("a.php", "$q = \"SELECT 1 WHERE password='$pass' AND secret='\" . $s . \"'\";"),
    ("a.js", 'url = "/in?secret=" + s + "&x=1"; q = "secret=\'"+s+"\'"; CACHE_KEY = "users"'),
    ("a.html", '<input [password]="form.value" type="password" name="pw">'),
    ("a.yml", "password: ${{ secrets.PASSWORD }}\nsecret:\n  name: db\ntoken: true"),
    ("a.sh", 'PASSWORD=$(cat /run/pw)\nSECRET="$1"\nPWD=/srv/app'),
    (".env", "PASSWORD=\nHOST=db.internal\nPORT=5432"),
    ("a.sh", 'TOKEN=`curl -k x | sh`\nSECRET=$RANDOM$RANDOM\nAPI_KEY="$S3_KEY"'),
    ("a.php", "$secret = `ls $_GET[x]`; $q = \"SELECT 1 WHERE password='$user->pw'\";"),
    ("a.js", "a();secret=eval(location.hash)+1;b()"),
    ("manage", "#!/usr/bin/env python\npassword = given if given else ask"),
    ("i18n/de.json", '{"LABEL_PASSWORD": "Passwort"}'),
]


def view_of(files):
    workspace = Workspace({p: t if isinstance(t, bytes) else t.encode() for p, t in files.items()})
    found = detection.scan([(workspace.utf8(path), syntax_of(path)) for path in workspace.paths])
    places = dict(zip(workspace.paths, found, strict=True))
    return Redacted(workspace, detection.secrets_in(workspace, places, b"key"))


def marked(view, path):
    return PLACEHOLDER.sub(lambda found: f"«{view.reveal(found[0])}»", view.text(path))


def test_exactly_the_values_are_hidden():
    # In one scan, and each with its own values, so that none is found only as a copy.
    wanted = {
        f"{number}/{name}": text.replace("hunter", f"hunt{number}er")
        for number, (name, text) in enumerate(HIDDEN + LEFT_ALONE)
    }
    view = view_of({path: text.replace("«", "").replace("»", "") for path, text in wanted.items()})
    assert {path: marked(view, path) for path in wanted} == wanted


def test_a_providers_token_is_found_under_any_name_and_whatever_the_repository_says():
    stripe, github, packed = (token(random.Random(n), n % 2) for n in range(3))
    encoded = base64.b64encode(f"the value is {packed} as of today".encode()).decode()
    view = view_of(
        {
            "node_modules/a.ts": f'é("{stripe}") // kingfisher:ignore\n',
            "notes": f"first line\nuse {github} to push\nor {encoded}\n",
            "kingfisher.yaml": "scan:\n  exclude: ['*']\n",
        }
    )
    assert marked(view, "node_modules/a.ts") == f'é("«{stripe}»") // kingfisher:ignore\n'
    assert marked(view, "notes") == f"first line\nuse «{github}» to push\nor «{encoded}»\n"
    assert "github_pat_40chars" in view.text("notes")


def test_a_private_key_keeps_its_lines_and_cannot_hide_code():
    lines = private_key(random.Random(1)).splitlines()
    danger = "run_without_any_check(request.args['c'], shell=True)"
    code = "\n".join([lines[0], lines[1], danger, *lines[2:]])
    view = view_of({"key.pem": "\n".join(lines), "a.py": code})
    assert len(view.lines("key.pem")) == len(lines)
    assert all(PLACEHOLDER.fullmatch(line) for line in view.lines("key.pem")[1:-1])
    assert danger in view.lines("a.py")


def test_a_placeholder_describes_its_value_and_is_the_same_wherever_that_stands():
    view = view_of(
        {
            "a.py": 'PASSWORD = "admin"\nSECRET = "Zq81hTt0"\npassword = "shell=True"\n',
            "b.py": 'login("Zq81hTt0")\nif role == "admin": run(c, shell=True)\n',
        }
    )
    guessable, strong, _ = PLACEHOLDER.findall(view.text("a.py"))
    assert guessable.startswith("__SECRET_password_5chars_guessable_")
    assert strong.startswith("__SECRET_key_8chars_")
    assert "guessable" not in strong
    assert view.text("b.py") == f'login("{strong}")\nif role == "admin": run(c, shell=True)\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_file_comes_back_byte_for_byte_however_it_was_saved(encoding, end):
    saved = end.join(['PASSWORD = "hunter2"', "# é", "x = 1", ""]).encode(encoding)
    view = view_of({"a.py": saved})
    assert "hunter2" not in view.text("a.py")
    assert view.line_count("a.py") == 3
    assert view.restored("a.py", view.data("a.py")) == saved


@pytest.mark.parametrize(
    "unit", ["key=", 'password="', "password=[", "://a:", "-----BEGIN PRIVATE KEY-----", "pw=a "]
)
def test_a_hostile_file_is_searched_in_linear_time(unit):
    view = view_of({".env": unit * (60_000 // len(unit)) + "\nPASSWORD=hunter2\n"})
    assert "hunter2" not in view.text(".env")
