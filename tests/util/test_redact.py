import json
import random
import string

import pytest

from ai_context.util.redact import redact
from tests.support import drop, run, tree
from tests.transcripts import Transcript

FAKE = "FAKE0fake1FAKE2fake3FAKE4fake5FAKE6f"
PEM = f"-----BEGIN RSA PRIVATE KEY-----\n{FAKE}\n{FAKE}==\n-----END RSA PRIVATE KEY-----"
PREFIXES = "sk- sk-ant-api03- sk-proj- sk_live_ ghp_ github_pat_ glpat- xoxb- AIza npm_ hf_"


@pytest.mark.parametrize(
    ("text", "expected"),
    [(f"use {prefix}{FAKE} here", "use [REDACTED] here") for prefix in PREFIXES.split()]
    + [
        ("id AKIA" + "FAKE" * 4 + ".", "id [REDACTED]."),
        ("The admin password is hunter22x.", "The admin password is [REDACTED]."),
        ("密码是 abc12345xyz，别忘了", "密码是 [REDACTED]，别忘了"),
        (f"密钥是sk-{FAKE}。", "密钥是[REDACTED]。"),
        (f"key:\n{PEM}\ndone", "key:\n[REDACTED]\ndone"),
        (PEM.rpartition("\n")[0], "[REDACTED]"),
        (f"eyJ{FAKE}.eyJ{FAKE}.{FAKE}", "[REDACTED]"),
        ("redis://u:FAKEpw77@db.invalid", "redis://u:[REDACTED]@db.invalid"),
        ("redis://:p@ss@db.invalid/0", "redis://:[REDACTED]@db.invalid/0"),
        ("DB_PASSWORD=swordfish make run", "DB_PASSWORD=[REDACTED] make run"),
        ('{"api_key": "two words"}', '{"api_key": "[REDACTED]"}'),
        ("the password: hunter2, for now", "the password: [REDACTED], for now"),
        ("DB_PASSWORD_PROD=Xk9(FAKE2", "DB_PASSWORD_PROD=[REDACTED]"),
        ("Uid=sa;Pwd=FAKEpw77;", "Uid=sa;Pwd=[REDACTED];"),
        ("STRIPE_KEY=my_FAKEpw77", "STRIPE_KEY=[REDACTED]"),
        ("**Password:** Contraseña77", "**Password:** [REDACTED]"),
        ("login --password FAKEpw77", "login --password [REDACTED]"),
        ("redis://me@corp:%40FAKE/pw@db.invalid", "redis://me@corp:[REDACTED]@db.invalid"),
        ("curl -u ops:FAKEpw77 https://a.invalid", "curl -u ops:[REDACTED] https://a.invalid"),
        ("mysql -u app -pFAKEpw77 shop", "mysql -u app -p[REDACTED] shop"),
        ("sshpass -p FAKEpw77 ssh a", "sshpass -p [REDACTED] ssh a"),
        (f"bot123456789:AA{FAKE}{FAKE}/getMe", "bot[REDACTED]/getMe"),
        (f"discord.com/api/webhooks/1/{FAKE}", "discord.com/api/webhooks/1/[REDACTED]"),
        ("password=supersecret", "password=[REDACTED]"),
        ("client_secret: correcthorse", "client_secret: [REDACTED]"),
        ("password: swordfish", "password: [REDACTED]"),
        ("数据库密码：abc12345。", "数据库密码：[REDACTED]。"),
        (f"Authorization: Bearer {FAKE}", "Authorization: Bearer [REDACTED]"),
    ],
)
def test_secrets_go(text, expected):
    assert redact(text) == expected
    assert redact(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "the password lives in the vault",
        "docker run -p 8080:80 mysql && mkdir -p out && mysql -u app -p shop",
        "Password: stored in the vault, ask ops",
        "fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "tenant 123e4567-e89b-12d3-a456-426614174000",
        "max_tokens=4096 and token_limit: 12",
        "PASSWORD=$DB_PASSWORD, api_key=<yours>, token = os.environ['T']",
        "postgres://app:${PGPASSWORD}@db/app and http://host:8080/a@b",
        "use sk-learn for the task-queue-with-a-long-name",
        "token: 15min expiry. Forgot password: https://id.invalid/reset",
        "SORT_KEY=created and the first pass: parse",
        "get_token: Returns the next token",
        "let secret = await vault.read(name)",
        "connect(user=user, password=password)",
        "userPrivateKey: Uint8Array,",
        "--- PASS: TestE2E_Checkout (0.42s)",
        "the user's secp256k1 private key, and the signing key: ed25519",
        "GITHUB_TOKEN=ghp_... or MAPS_API_KEY=your-key-here",
        'password: "Enter your password"',
        "id-token: write",
        "git log --oneline 966e0df2..HEAD",
        "ssh://APKFAKE7QZXKW2VLP9WD@git.invalid/shop",
        "XMLHttpRequest sends the cookie to OAuth2PasswordBearer",
        "the token refresh broke in 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "cache key 3f786850e387550fdab836ed7e6dc881de23001b",
        "login failed for 123e4567-e89b-12d3-a456-426614174000",
        "user id Xk29dLq0Pz7M cannot log in, see req_8Hq2LmZx91KdPw",
        "order Xk29dLq0Pz7M was shipped",
        "the key is in /tmp/Xk29dLq0Pz7M and in build/Xk29dLq0Pz7M.pem",
        "docker pull app@sha256:3f786850e387550fdab836ed7e6dc881de23001b -q",
    ],
)
def test_other_text_stays(text):
    assert redact(text) == text


PLACES = [
    "ldapsearch -x -D cn=ops -w {} -b dc=corp",
    "mongosh --host db \\\r\n  -u ops \\\r\n  -p {}",
    "7z x -p{} old.7z",
    "smbclient //nas/docs -U ops%{}",
    "sqlplus ops/{}@orders",
    "rabbitmqctl add_user worker {}",
    "printf {} | sudo -S true",
    "git clone https://{}@git.invalid/a.git",
    "GET /geo?q=Oslo&key={}&lang=no 403",
    "< Set-Cookie: sid={}; HttpOnly",
    "- name: DB_PASSWORD\n  value: {}",
    '<add key="SmtpPassword" value="{}" />',
    "define('AUTH_SALT', '{}');",
    "db.invalid:5432:shop:app:{}",
    "Your one-time token:\n\n    {}",
    "Incorrect API key provided: {}.",
    "you can sign in as ops with {}, I think",
    "here is the webhook secret\n{}",
    "数据库密码 {}",
]


@pytest.mark.parametrize("place", PLACES)
def test_a_random_value_goes_even_if_it_has_no_digit(place):
    draw = random.Random(place)
    for alphabet in (string.ascii_letters + string.digits, string.ascii_letters):
        texts = [place.format("".join(draw.choices(alphabet, k=12))) for _ in range(50)]
        # A few random values read like words.
        assert [redact(text) for text in texts].count(place.format("[REDACTED]")) >= 44


def test_a_hash_or_uuid_goes_only_if_it_is_called_a_secret():
    for value in ("3f786850e387550fdab836ed7e6dc881", "123e4567-e89b-12d3-a456-426614174000"):
        assert redact(f"the token for staging is {value}") == "the token for staging is [REDACTED]"
        assert value in redact(f"the token expired during {value}")


def test_redacting_again_changes_nothing():
    draw = random.Random(1)
    pieces = [place.format("q7ZxK2vLp9Wd") for place in PLACES]
    pieces += ["token", "password", "is", "id", "hunter22", "-p", "q7ZxK2vLp9Wd", "mysql", FAKE]
    for _ in range(300):
        once = redact("".join(one + draw.choice(" \n=:") for one in draw.choices(pieces, k=5)))
        assert redact(once) == once


@pytest.mark.long
def test_no_part_of_a_conversation_brings_a_secret_to_the_disk(hub, home, shop):
    secret = "q7ZxK2vLp9Wd"
    chat = Transcript(home / "one.jsonl", shop)
    chat.user(f"Remember that the staging login is ops with {secret}")
    chat.run(f"mongosh orders \\\n  -u ops \\\n  -p {secret}", f"Refused the key:\n{secret}")
    chat.reply(f"The password **{secret}** was refused.").capture(hub)
    hub.journal.write(f"The new token:\n{secret}")
    hub.remember(f"Connect with ldapsearch \\\n  -w {secret}")
    hub.sync()
    stored = b"".join(filter(None, tree(hub.root).values()))
    for kept in (b"staging login", b"mongosh", b"Refused the key", b"new token", b"ldapsearch"):
        assert kept in stored
    assert secret.lower().encode() not in stored.lower()


def test_no_way_in_lets_a_secret_reach_the_disk(hub):
    secret = "redis://u:FAKEpw77@db.invalid"
    assert "redacted" in run("remember", secret, "--tag", secret, "--source", secret).stderr
    hub.journal.write(secret)
    hub.edit(hub.remember("to be edited").id, f"now {secret}")
    drop(hub, "a.jsonl", f'{{"text": "{secret}"}}\n{{"broken": "{secret}\n{PEM}\n')
    drop(hub, "b.md", f"- noted {secret}\n")
    drop(hub, "c.txt", f"{PEM}\n")
    drop(hub, "d.json", json.dumps({"text": secret, "ttl": "bad"}).replace("/", "\\/"))
    hub.sync()
    stored = b"".join(filter(None, tree(hub.root).values()))
    assert b"db.invalid" in stored
    assert b"fakepw77" not in stored.lower() and FAKE.encode() not in stored
