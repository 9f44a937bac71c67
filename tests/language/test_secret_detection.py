"""Credentials are named and ordinary text passes. Each is made up, and joined here so that no scanner reports it."""

import random
import re
import string
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mematrix.language.secrets import find_secret, mask_secrets

ALPHANUMERIC = string.ascii_letters + string.digits
UPPER = string.ascii_uppercase + string.digits
HEX = "0123456789abcdef"


def noise(length, alphabet=ALPHANUMERIC, seed=0):
    return "".join(random.Random(seed + length).choices(alphabet, k=length))


SHAPES = [
    ("AK" + "IA" + noise(16, UPPER), "an AWS access key"),
    ("LT" + "AI" + noise(20), "an Alibaba Cloud access key"),
    ("AK" + "ID" + noise(32), "a Tencent Cloud access key"),
    ("AI" + "za" + noise(35), "a Google API key"),
    ("GOC" + "SPX-" + noise(28), "a Google OAuth credential"),
    ("gh" + "p_" + noise(36), "a GitHub token"),
    ("github" + "_pat_" + noise(22) + "_" + noise(59), "a GitHub token"),
    ("gl" + "pat-" + noise(20), "a GitLab token"),
    ("sk-" + "ant-api03-" + noise(93), "an Anthropic API key"),
    ("sk-" + "proj-" + noise(80), "an OpenAI API key"),
    ("sk-" + noise(32, HEX), "an API key"),
    ("sk-" + "or-v1-" + noise(64, HEX), "an API key"),
    ("gs" + "k_" + noise(52), "an API key"),
    ("hf" + "_" + noise(34), "a Hugging Face token"),
    ("sk_" + "live_" + noise(24), "a Stripe key"),
    ("xo" + "xb-1234567890-" + noise(24), "a Slack token"),
    ("SG" + "." + noise(22) + "." + noise(43), "a SendGrid key"),
    ("123456789:" + "AA" + noise(33), "a Telegram bot token"),
    ("npm" + "_" + noise(36), "an npm token"),
    ("pypi-" + "AgEI" + noise(80), "a PyPI token"),
    ("dckr" + "_pat_" + noise(27), "a Docker Hub token"),
    ("dop" + "_v1_" + noise(64, HEX), "a DigitalOcean token"),
    ("shp" + "at_" + noise(32, HEX), "a Shopify token"),
    ("hv" + "s." + noise(90), "a Vault token"),
    ("ey" + "J" + noise(30) + ".ey" + "J" + noise(300) + "." + noise(43), "a JSON Web Token"),
    ("https://hooks.slack" + ".com/services/T0123ABCD/B0123ABCD/" + noise(24), "a webhook's secret URL"),
    ("-----BEGIN RSA PRIV" + "ATE KEY-----\n" + noise(64), "a private key"),
    ("-----BEGIN PRIV" + "ATE KEY-----\\n" + noise(64), "a private key"),
    ("AGE-SECRET" + "-KEY-1" + noise(58, UPPER), "a private key"),
]


@pytest.mark.parametrize("sentence", ["{}", "Deploy with {} for now.", "线上用{}这个", '{{"value": "{}"}}'])
@pytest.mark.parametrize(("secret", "sort"), SHAPES, ids=[sort for _, sort in SHAPES])
def test_a_providers_credential_is_named_wherever_it_stands(secret, sort, sentence):
    assert find_secret(sentence.format(secret)) == sort


PASSWORD_PLACES = [
    "DB_PASSWORD=@@",
    "export PGPASSWORD='@@'",
    "DB_PASS=@@",
    "MYSQL_PWD=@@ mysql",
    "DB_PASSWORD_PROD=@@",
    "db:\n  user: app\n  password: @@\n  port: 5432",
    '{"user": "app", "password": "@@"}',
    'password = "@@"',
    "password = @@",
    'password: str = "@@"',
    "connect(user='app', password='@@')",
    "Server=db;Uid=app;Pwd=@@;Database=shop",
    "spring.datasource.password=@@",
    "<password>@@</password>",
    "**Password:** `@@`",
    "tool --password @@ --verbose",
    "tool --db-password=@@",
    "CREATE USER app WITH PASSWORD '@@';",
    "The admin password is @@.",
    "the password for the staging box is @@",
    "Changed the password to @@",
    "数据库密码：@@",
    "测试服的密码是 @@，别外传",
    "密码是@@",
    "資料庫密碼為 @@",
    "密码改成了 @@",
    "パスワードは @@ です",
]


@pytest.mark.parametrize("value", ["made-up-" + "Value-123", "hunter" + "2", "P@ss" + "w0rd!", "1234" + "5678"])
@pytest.mark.parametrize("place", PASSWORD_PLACES)
def test_a_password_is_found_in_any_syntax(place, value):
    assert find_secret(place.replace("@@", value)) == "a password"


@pytest.mark.parametrize(
    ("place", "sort"),
    [
        ("DB_PASSWORD=@@", "a password"),
        ("password: @@", "a password"),
        ('"password": "@@"', "a password"),
        ("login --password @@", "a password"),
        ("postgres://app:@@@db.internal:5432/shop", "a password in a URL"),
        ("redis://:@@@cache:6379", "a password in a URL"),
        ("app:@@@tcp(db:3306)/shop", "a password in a URL"),
        ("curl -s -u admin:@@ https://example.com", "a password in a command"),
        ("mysql -u root -p@@ shop", "a password in a command"),
        ("sshpass -p @@ ssh box", "a password in a command"),
        ("redis-cli -h cache -a @@", "a password in a command"),
        ("docker login -u me -p @@", "a password in a command"),
        ("CREATE USER app IDENTIFIED BY '@@'", "a password in a command"),
    ],
)
def test_a_plain_word_is_a_password_where_only_a_password_can_stand(place, sort):
    assert find_secret(place.replace("@@", "sword" + "fish", 1)) == sort


@pytest.mark.parametrize(
    ("place", "sort"),
    [
        ("API_KEY=@@", "a secret key"),
        ("aws_secret_access_key = @@", "a secret key"),
        ('"clientSecret": "@@"', "a secret key"),
        ("SECRET_KEY_BASE=@@", "a secret key"),
        ("X-Api-Key: @@", "a secret key"),
        ("my API key is @@", "a secret key"),
        ("密钥：@@", "a secret key"),
        ("token: @@", "a token"),
        ("token 是 @@", "a token"),
        ("cli --token @@", "a token"),
        ("https://example.com/hook?access_token=@@&v=2", "a token"),
        ("Authorization: Bearer @@", "a token in an authorization header"),
        ("Authorization: Basic @@", "a token in an authorization header"),
    ],
)
def test_a_random_value_is_found_under_any_credentials_name(place, sort):
    for seed in range(50):
        for value in (noise(32, HEX, seed), noise(40, HEX, seed), noise(48, seed=seed)):
            assert find_secret(place.replace("@@", value)) == sort, value


ORDINARY = """\
the password is in 1Password
password: 1Password, vault Engineering
Fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8
Fixed the refresh token 9fceb02d0ae598e95dc970b74767f19372d61af8
Bug in token: 9fceb02
The tenant is 123e4567-e89b-12d3-a456-426614174000
password=$DB_PASSWORD
DB_PASSWORD=${DB_PASSWORD:-}
DB_PASSWORD=$(op read op://dev/db/password)
set PASSWORD=%DB_PASSWORD%
DB_PASSWORD=changeme
DB_PASSWORD=********
DB_PASSWORD= is empty in .env.example
POSTGRES_PASSWORD=postgres
POSTGRES_PASSWORD_FILE=/run/secrets/db
PWD=/home/lin/shop
token: <your token>
token: ${{ secrets.GITHUB_TOKEN }}
API_KEY=your-api-key-here
API_KEY=YOUR_API_KEY
OPENAI_API_KEY=sk-...
OPENAI_API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
GitHub tokens look like ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
api_key = os.environ["OPENAI_API_KEY"]
api_key=os.getenv('S3_KEY')
const token = process.env.AUTH0_TOKEN;
SECRET_KEY = env("SECRET_KEY")
token = secrets.token_urlsafe(32)
connect(user=user, password=password)
connect(password=db_password,port=5432)
connect(password=settings.db_password)
if password == other1234:
password: string
password: string;
password: SecretStr
password: Option<String>
password: z.string().min(8)
password: required
password: encrypted
password: !vault |
"password": "Enter your password"
"password": "密码"
"password": "Password"
<input type="password" name="password2">
max_tokens=4096
MAX_TOKENS=100000000
token_limit: 128000
password_min_length=12
PASSWORD_HASHER=argon2id
pad_token="<pad>"
next_page_token=CiAKGjBpNDd2Nmp2
Design token: color-blue-500
token: cl100k_base
secret: shop-tls-2026
The secret is stored in AWS Secrets Manager under prod/db2
The password is case-sensitive
The password is 8-64 characters long
The password is sha256-hashed, which is wrong
The password is Argon2id
The password is wrong!
The token is base64url-encoded
The access token is RS256-signed and lasts 15min
The API key is OPENAI_API_KEY_2
Reset password: users get an email
Forgot password: implemented
Moved the password to 1Password
Password reset broke in v2.14.0
password: see docs/setup2.md
Use --password-stdin, never --password
Pass --password instead of --pass
Send Authorization: Bearer <token>
Authorization: Bearer $ACCESS_TOKEN
We use Bearer authentication everywhere
postgres://user:password@localhost:5432/shop
postgres://app:${DB_PASSWORD}@db/shop
postgres://app:<password>@db/shop
postgres://app:***@db/shop
http://localhost:3000/@vite/client
http://localhost:3000?email=lin@example.com
git@github.com:acme/shop.git
ssh://git@example.com:2222/shop.git
mysql -u root -p shop
docker run --name mysql -p3306:3306 mysql
curl -u "$USER:$TOKEN" https://example.com
fastcgi_pass php:9000
The key must start with -----BEGIN OPENSSH PRIVATE KEY----- or ssh rejects it
ssh-ed25519 is the key type; the private key is ~/.ssh/id_ed25519
private_key: certs/server2.pem
private_key: Rsa2Ed25519PrivateKey
Load the library identified by 'name'
task-runner-configuration-for-the-monorepo and sk-learn-based-classifier
npm_config_registry and hf_hub_download are fine
primary_key=True, cache_key="user:123:profile"
Stripe's publishable key starts with pk_live_
密码在 1Password 里
密码是 bcrypt 加密的
密码：至少8位
密码为8-20位
密码是 SHA256 加盐后存的
密码：见 Vault
密码用 Argon2id
密钥是 AES-256-GCM 的
token 是 JWT，有效期 7200s
令牌：OAuth2.0
"""


@pytest.mark.parametrize("text", ORDINARY.splitlines())
def test_ordinary_developer_text_passes(text):
    assert find_secret(text) is None


def test_a_placeholder_does_not_hide_a_later_secret():
    assert find_secret(ORDINARY) is None
    assert find_secret(ORDINARY + "DB_PASSWORD=" + noise(12)) == "a password"


@pytest.mark.parametrize(
    "unit", ["a", " ", "sk-", ".eyJ", "://a:", "@", "password ", "token: ", "pwd=$", "密码", "curl ", "Bearer ", "-"]
)
def test_the_longest_memory_of_one_repeated_marker_is_read_to_its_end(unit):
    assert find_secret(unit * (65536 // len(unit)) + "\n\napi_key: " + noise(32)) == "a secret key"


@given(
    st.lists(st.sampled_from([*"=:\"'` \n@$是", "password", "TOKEN", "://", "--", "a1", "İ", "\ud800"])).map("".join)
)
def test_any_text_gets_an_answer_that_repeats_none_of_it(text):
    assert find_secret(text) in (None, "a password", "a token", "a password in a URL")


def test_ordinary_text_compiles_no_pattern():
    code = (
        "import re; from mematrix.language.secrets import find_secret; re._compile = None;"
        "assert find_secret('Chose Postgres over SQLite; 周五不发布新版本') is None"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def samples(name):
    """The lines of a list. `{a32}` stands for 32 random characters of an alphabet, and `{}` for nothing."""
    alphabets = {"a": ALPHANUMERIC, "h": HEX, "l": string.ascii_lowercase, "U": UPPER, "d": string.digits}
    dice = random.Random(1)
    text = (Path(__file__).parent / "secret_samples" / f"{name}.txt").read_text(encoding="utf-8").replace("{}", "")
    return re.sub(
        r"\{([ahlUd])(\d+)\}", lambda m: "".join(dice.choices(alphabets[m[1]], k=int(m[2]))), text
    ).splitlines()


@pytest.mark.parametrize("name", ["tuning", "held-out"])
def test_nine_in_ten_secrets_are_found_and_nine_in_ten_lookalikes_pass(name):
    secrets, ordinary = samples(f"{name}-secrets"), samples(f"{name}-ordinary")
    found = [text for text in secrets if find_secret(text)]
    passed = [text for text in ordinary if not find_secret(text)]
    print(f"{name}: found {len(found)} of {len(secrets)}, passed {len(passed)} of {len(ordinary)}")

    assert len(found) >= 0.9 * len(secrets)
    assert len(passed) >= 0.9 * len(ordinary)
    assert all(mask_secrets(text) != text and not find_secret(mask_secrets(text)) for text in found)
    assert list(map(mask_secrets, passed)) == passed


@pytest.mark.parametrize("secret", [secret for secret, sort in SHAPES if "URL" not in sort and "KEY--" not in secret])
def test_masking_hides_the_whole_credential_each_time(secret):
    assert mask_secrets(f"İ use {secret}. 再说一次：{secret}，好") == "İ use [secret]. 再说一次：[secret]，好"


@pytest.mark.parametrize("place", PASSWORD_PLACES)
def test_masking_keeps_the_words_around_a_password(place):
    assert mask_secrets("İ\n" + place.replace("@@", "P@ss" + "w0rd!")) == "İ\n" + place.replace("@@", "[secret]")


@pytest.mark.parametrize("end", ["\n-----END RSA PRIV" + "ATE KEY-----", ""])
def test_masking_hides_a_private_keys_body(end):
    key = "-----BEGIN RSA PRIV" + "ATE KEY-----\n" + "\n".join(noise(64, seed=n) for n in range(25)) + end
    assert mask_secrets(f"Here:\n{key}\n\nIs it valid?") == "Here:\n[secret]\n\nIs it valid?"


@pytest.mark.parametrize(
    "text",
    [
        "The staging login is bob / hunter2xyz!",
        "测试账号是 bob/hunter2xyz!",
        "my password is correct-horse-battery-staple",
        "The password for the wiki is correct-horse-battery-staple.",
        "密码是 correct-horse-battery-staple，别外传",
    ],
)
def test_a_password_of_words_or_with_a_closing_mark_is_refused(mematrix, text):
    assert "a password" in mematrix("remember", text, code=1).stderr


@pytest.mark.parametrize(
    "text",
    [
        "The password is auto-generated-per-tenant",
        "The password is one-time-use-only.",
        "The password is end-to-end-encrypted",
        "The password is write-once-read-many storage's weak spot",
        "The secret that holds the password is shop-prod-database-credentials",
        "The login is email / password!",
        "The login is SSO / oauth2proxy",
    ],
)
def test_a_description_of_a_password_passes(text):
    assert find_secret(text) is None
