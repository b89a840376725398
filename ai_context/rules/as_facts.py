"""Turns the statements of a source into facts, the same for `import` and for following a file."""

from ai_context.model.fact import MAX_TEXT_BYTES, USER, Fact
from ai_context.rules.markdown.statements import Statement
from ai_context.rules.rule_file import RuleFile
from ai_context.rules.source import Source
from ai_context.util.redact import redact

_MEMORY_TYPES = {"user": "fact", "feedback": "preference"}
_MEMORY_CONFIDENCE = 0.8  # a model chose the words
_LONGEST = MAX_TEXT_BYTES // 4  # characters, which are up to four bytes each


def facts_of(source: Source, file: RuleFile) -> list[tuple[Statement, Fact]]:
    """Return each statement of a file with the undated fact that it makes."""
    template = Fact("", project=source.project, tool=source.tool, source=source.name)
    statements = file.statements
    if source.is_memory:
        metadata = file.fields.get("metadata")
        kind = str(metadata.get("type") if isinstance(metadata, dict) else file.fields.get("type"))
        template = template._replace(
            type=_MEMORY_TYPES.get(kind, "general"), confidence=_MEMORY_CONFIDENCE
        )
        if "description" in file.fields:
            statements = _as_one(str(file.fields["description"]), statements)
    template = template._replace(entity=template.project or USER, paths=source.paths)
    return [(one, template._replace(text=one.text[:_LONGEST])) for one in statements]


def _as_one(description: str, statements: list[Statement]) -> list[Statement]:
    """Join a memory file into one statement: it holds one fact, with its reasons."""
    body = "\n".join(statement.text for statement in statements)
    description = " ".join(redact(description).split())
    if description.rstrip(".").lower() not in body.lower():
        body = f"{description.rstrip('.')}: {body}" if body else description
    return [Statement("", body, statements[0].line if statements else 1)] if body else []
