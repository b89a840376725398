"""Shares facts with a team, as rule files in the repository. Committing them is up to the user.

Each call writes new files, named by their content, and none changes a file that is there. So two
people who share on two branches never have a conflict in git.
"""

import os
import re
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from ai_context.db.database import Database
from ai_context.db.transaction import Transaction
from ai_context.errors import InvalidInput, NotFound
from ai_context.model.fact import GLOBAL, RELATION, SHARED, USER, Fact
from ai_context.projects import scope
from ai_context.rules import places, rule_file, shared_facts
from ai_context.rules.library import Library, with_library
from ai_context.rules.rule import plain_words
from ai_context.util import files, slugs
from ai_context.util.git_checkout import printed_by_git
from ai_context.util.text import name_key

_NAME_WORDS = 5
_NOTE = "<!-- Shared with `ai-context share`. Edit or delete these lines as you would any rule. -->"


class Shared(NamedTuple):
    files: dict[str, str]  # the text of each new file, by its path
    facts: list[Fact]  # that are in those files
    known: dict[str, str]  # the file that had a fact already, by the fact's id


def share(db: Database, ids: Sequence[str], folder: str, *, apply: bool) -> Shared:
    here = scope.around(db.root, folder)
    if not here.checkout:
        raise InvalidInput("this folder is in no repository; run `share` in the one to share with")
    if not ids:
        raise InvalidInput("give the ids of the facts to share")
    top = here.checkout.top
    team_folder = os.path.join(top, *places.TEAM_FOLDER.split("/"))
    if not os.path.realpath(team_folder).startswith(os.path.join(top, "")):
        raise InvalidInput(f"{team_folder} leads outside the repository; remove that link")

    def plan(library: Library) -> Shared:
        named = [_stored_fact(library, one) for one in ids]
        facts = list({fact.id: fact for fact in named}.values())
        for fact in facts:
            _refuse_if_unfit(fact, here.project)
            _refuse_if_misread(fact, team_folder, top)
        rules = library.in_team_files()
        known = {
            fact.id: rule.hit.file
            for fact in facts
            for rule in shared_facts.saying(fact, rules, top)
        }
        new = [fact for fact in facts if fact.id not in known]
        texts = _new_files(new, top)
        return Shared({os.path.join(team_folder, name): texts[name] for name in texts}, new, known)

    shared = with_library(db, here, plan, hurried=False)
    if shared.files and printed_by_git(top, "check-ignore", *shared.files):
        db.notify(f"git ignores {places.TEAM_FOLDER}; change that, or it cannot be committed")
    if apply:
        with db.locked():
            _write(db, ids, shared.files)
    return shared


def _write(db: Database, ids: Sequence[str], texts: dict[str, str]) -> None:
    """The tag comes first: without it, the sharer would hear both the fact and the file."""

    def tag(transaction: Transaction) -> list[Fact]:
        facts = [transaction.get(one).fact for one in ids]
        untagged = [fact for fact in facts if SHARED not in fact.tags]
        for fact in untagged:
            transaction.put(fact._replace(tags=(*fact.tags, SHARED)))
        return untagged

    before = db.write(tag)
    try:
        for path, text in texts.items():
            files.write(path, text.encode())
    except OSError:
        for path in filter(os.path.isfile, texts):
            files.remove(path)
        db.write(lambda transaction: [transaction.put(fact) for fact in before])
        raise


def _stored_fact(library: Library, fact_id: str) -> Fact:
    try:
        return library.view.get(fact_id).fact
    except NotFound:
        if rule := library.with_id(fact_id):  # `search` lists these too
            raise InvalidInput(
                f"{rule.id} is a rule in {rule.hit.file}, not a stored fact; "
                "commit that file, or `remember` the text and share that"
            ) from None
        raise


def _refuse_if_unfit(fact: Fact, project: str) -> None:
    if fact.project not in (GLOBAL, project):
        raise InvalidInput(
            f"{fact.id} is of the project {fact.project}; share it from there, or `move` it"
        )
    if fact.type == RELATION:
        raise InvalidInput(f"{fact.id} is a relation; only facts can be shared")
    if not any(map(str.isalnum, fact.text)):
        raise InvalidInput(f"{fact.id} has no words, so it would not be read as a rule")
    if fact.ttl:
        raise InvalidInput(f"{fact.id} expires, and a shared fact cannot; store it with --ttl 0")


def _refuse_if_misread(fact: Fact, team_folder: str, top: str) -> None:
    text = _file_text([fact], top)
    rules = rule_file.parse(os.path.join(team_folder, "facts.md"), text, text).rules
    heard = plain_words(" ".join(rule.text for rule in rules)).split()
    said = re.sub(r"```\w*", "", shared_facts.public(fact.text, top))
    if lost := [word for word in plain_words(said).split() if word.isalpha() and word not in heard]:
        raise InvalidInput(
            f'{fact.id} would lose "{lost[0]}" when it is read as Markdown; '
            "`edit` it to put its markup in backticks"
        )


def _new_files(facts: list[Fact], top: str) -> dict[str, str]:
    """Return the text of each file by its name. Facts with other globs need another file."""
    by_paths: dict[tuple[str, ...], list[Fact]] = {}
    for fact in facts:
        by_paths.setdefault(fact.paths, []).append(fact)
    texts = {}
    for group in by_paths.values():
        text = _file_text(group, top)
        texts[_file_name(group, text, top)] = text
    return texts


def _file_text(facts: list[Fact], top: str) -> str:
    lines = []
    if paths := facts[0].paths:
        quoted = (files.to_json(shared_facts.public(glob, top)) for glob in paths)
        lines += ["---", "paths:", *(f"  - {glob}" for glob in quoted), "---", ""]
    lines += [_NOTE, ""]
    by_heading: dict[str, list[Fact]] = {"": []}
    for fact in facts:
        is_default = name_key(fact.entity) in (USER, fact.project)
        by_heading.setdefault("" if is_default else fact.entity, []).append(fact)
    for heading, group in by_heading.items():
        if heading:
            lines += [f"## {' '.join(shared_facts.public(heading, top).split())}", ""]
        if group:
            lines += [*(shared_facts.item(fact, top) for fact in group), ""]
    return "\n".join(lines)


def _file_name(facts: list[Fact], text: str, top: str) -> str:
    words = re.findall(r"[^\W_]{1,20}", shared_facts.public(facts[0].text, top))[:_NAME_WORDS]
    return f"{slugs.slug(' '.join(words)) or 'facts'}-{sha256(text.encode()).hexdigest()[:6]}.md"
