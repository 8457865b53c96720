import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from remembrancer.text.secrets import find_secret, mask_secrets


def noise(length):
    return ("aB3dE6gH9k" * 20)[:length]


PEM_START = "-----BEGIN RSA " + "PRIVATE KEY-----"
PEM_BODY = f"\n{noise(64)}\n{noise(22)}=="
TOKENS = [
    "rmb_" + noise(43),
    "sk-" + "ant-api03-" + noise(90),
    "sk-" + "proj-" + noise(15) + "_" + noise(60),
    "hf_" + noise(34),
    "AIza" + noise(35),
    "ghp_" + noise(40),
    "github_" + "pat_" + noise(82),
    "AKIA" + noise(16).upper(),
    "xoxb" + "-123456-654321-" + noise(24),
    "sk_" + "live_" + noise(99),
    "glpat" + "-" + noise(20),
    f"eyJ{noise(20)}.eyJ{noise(30)}.{noise(43)}",
    PEM_START + PEM_BODY + "\n-----END RSA PRIVATE KEY-----",
    PEM_START + PEM_BODY,
]


@pytest.mark.parametrize("token", TOKENS, ids=range(len(TOKENS)))
@pytest.mark.parametrize("sentence", ["use {} for now", "就用{}吧", '{{"a":"{}"}}'])
def test_tokens_are_masked_whole(token, sentence):
    assert find_secret(sentence.format(token))
    assert mask_secrets(sentence.format(token)) == sentence.format("[secret]")


@pytest.mark.parametrize(
    ("sentence", "value"),
    [
        ("password = {}", "hunter2!"),
        ("My password is {}.", "X9!kq2#z"),
        ("The password for the router is {}, I think", "Tr0ub4dor&3"),
        ("I changed my password to {}", "hunter22"),
        ("the password is set to {}", "hunter22"),
        ('{{"password": "{}"}}', "swordfish"),
        ("DB_PASSWORD={}\nDB_PORT=5432", "swordfish"),
        ("我的密码是{}，别告诉别人", "Abc12345"),
        ("postgres://app:{}@db.example/app", "p@ss1word"),
        ("Authorization: Bearer {}", noise(32)),
        ("api_key={}&page=2", noise(32)),
        ("token: {} (expires soon)", noise(150) + "." + noise(20)),
        ("AWS_SECRET_ACCESS_KEY={}", noise(20) + "/" + noise(19)),
        ("AccountKey={};EndpointSuffix=core", noise(86) + "=="),
        ("STRIPE_KEY={}", noise(32)),
        ("Das WLAN-Passwort lautet {}.", "Sommer2024"),
        ("Le mot de passe du wifi est {}", "soleil2024"),
        ("Пароль от почты: {}", "Привет2024"),
        ("Şifrem {}", "kartal1903"),
        ("비밀번호는 {}입니다", "sarang1004"),
        ("パスワードは{}です", "sakura2024"),
        ("邮箱密码{}，记一下", "abc123456"),
        ("كلمة المرور هي {}", "Qamar2024"),
        ("मेरा पासवर्ड {} है", "Diwali@2024"),
        ("{} is what I use as a password", "Tr0ub4dor3"),
        ("<password>{}</password>", "hunter22"),
        ("name,password,note\nbank,{},old", "hunter22"),
        ("mysqldump -h db -u root -p{} shop", "swordfish"),
        ("redis-cli -h cache -a {} ping", "swordfish"),
        ("docker login -u ann -p '{}' registry.example", "two words"),
        ("curl -s \\\n  -u 'ann:{}' https://example.com", "swordfish"),
        ("tool --password {} --verbose", "hunter22"),
        ("CREATE USER app IDENTIFIED BY '{}';", "swordfish"),
        ("echo {} | sudo -S reboot", "swordfish"),
    ],
)
def test_labelled_values_are_masked_and_the_rest_is_kept(sentence, value):
    assert value not in find_secret(sentence.format(value))
    assert mask_secrets(sentence.format(value)) == sentence.format("[secret]")


@pytest.mark.parametrize(
    "text",
    [
        "I rotated my API key",
        "fixed in commit " + "3f9c2ab7" * 5,
        "the token is 123e4567-e89b-12d3-a456-426614174000",
        "the boiler code is 4417",
        "quokka-7731",
        "the password is in the vault",
        "The password is case-sensitive!",
        "My password is 1Password-managed",
        "I sent the password to ann2@example.com",
        "password: forgotten",
        'api_key = os.environ["OPENAI_API_KEY"]',
        "password = settings.db_password2",
        "token = accessTokenFromTheKeychain",
        "password: Optional[str] = None",
        "PASSWORD=${DB_PASSWORD_2}",
        "postgres://user:password@localhost:5432/app",
        "https://example.com:8080/@ann",
        "Send Authorization: Bearer YOUR_ACCESS_TOKEN_GOES_HERE",
        "use sk-learn-compatible-estimators-everywhere",
        f"Key files start with {PEM_START} and must stay out of git",
        "密码是我的生日，存在1Password里",
        "[secret]: " + noise(30),
        "I forgot the password for Office365",
        "Mein Passwort ist zu kurz",
        "The password bug was fixed in 3f9c2ab7",
        "mysql -u root -p shop",
        "mkdir -p build2024 && ssh -p 2222 box",
        "docker run -u 1000:1000 -p 8080:80 app",
        'curl -u "$USER:$TOKEN" https://example.com',
        "| Site | Password |\n|---|---|\n| Bank2024 | in the vault |",
    ],
)
def test_ordinary_text_passes(text):
    assert find_secret(text) is None
    assert mask_secrets(text) == text


CASES = json.loads(Path(__file__).with_name("secrets.json").read_bytes())


def test_real_wordings_fall_on_the_right_side():
    assert [text for text in CASES["mask"] if not find_secret(text)] == []
    assert [text for text in CASES["keep"] if find_secret(text)] == []


PIECES = [*TOKENS, "password", "token", " is ", "=", ": ", '"', "\n", "://a:", "@b", "hunter2!", noise(30), "[secret]"]
PIECES += ["|", " ", "пароль", "密码", "mysql -p", "curl -u a:", "Tr0ub4dor3"]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_masked_text_holds_no_secret_and_only_secrets_are_masked(text):
    assert find_secret(mask_secrets(text)) is None
    assert (mask_secrets(text) == text) == (find_secret(text) is None)
