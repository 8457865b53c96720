"""The page's two languages. Templates are written in English, and `zh.toml` has each phrase in Chinese."""

import tomllib
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from starlette.requests import Request

LANGUAGE_COOKIE = "remembrancer_language"
LANGUAGES = {"en": "English", "zh": "中文"}
CHINESE: dict[str, str] = tomllib.loads(Path(__file__).with_name("zh.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Wording:
    language: str

    @classmethod
    def of(cls, request: Request) -> "Wording":
        """The person's choice, or else their browser's."""
        accepted = [each.strip()[:2].lower() for each in request.headers.get("accept-language", "").split(",")]
        return cls(
            next((each for each in (request.cookies.get(LANGUAGE_COOKIE), *accepted) if each in LANGUAGES), "en")
        )

    def __call__(self, phrase: str, /, **values: object) -> str:
        phrase = CHINESE.get(phrase, phrase) if self.language == "zh" else phrase
        return phrase.format(**values) if values else phrase

    def count(self, number: int, one: str, many: str) -> str:
        return self(one if number == 1 and self.language == "en" else many, n=f"{number:,}")

    def role(self, role: str) -> str:
        """Such as "sister", or "Priya's partner"."""
        owner, _, own = role.rpartition("'s ")
        return self("{owner}’s {role}", owner=owner, role=self(own)) if owner else self(own)

    def day(self, day: date) -> str:
        return f"{day.year}年{day.month}月{day.day}日" if self.language == "zh" else f"{day.day} {day:%b %Y}"

    def weekday(self, day: date) -> str:
        return "星期" + "一二三四五六日"[day.weekday()] if self.language == "zh" else f"{day:%A}"

    def month(self, day: date) -> str:
        return f"{day.year}年{day.month}月" if self.language == "zh" else f"{day:%B %Y}"

    def weekday_initials(self) -> str:
        """From Monday."""
        return "一二三四五六日" if self.language == "zh" else "MTWTFSS"
