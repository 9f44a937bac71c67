"""The knowledge graph of the reference MCP memory server: entities with observations, and relations."""

from mematrix.features.importing.formats.fields import Fields, named_kind, text_in, texts_in
from mematrix.features.importing.formats.reading import Entry, UnreadableError
from mematrix.i18n import marked, tr
from mematrix.model.limits import KIB, check_text

FORMAT = "mcp-memory"


def _are_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(one, str) for one in value)


def is_graph_entry(fields: Fields) -> bool:
    is_entity = "entityType" in fields or ("name" in fields and _are_texts(fields.get("observations")))
    return is_entity or fields.get("type") in ("entity", "relation") or "relationType" in fields


def graph_entries(fields: Fields, line: int) -> list[Entry]:
    """An observation is a memory under its entity's name, and a relation is a sentence."""
    if fields.get("type") == "relation" or "relationType" in fields:
        words = [text_in(fields, name).strip() for name in ("from", "relationType", "to")]
        if not all(words):
            raise UnreadableError(tr('A relation needs "from", "relationType" and "to".'), tr("Mend or delete it."))
        return [Entry(" ".join(words), line, "Relations")]
    name, sort = (" ".join(text_in(fields, key).split()) for key in ("name", "entityType"))
    if not name:
        raise UnreadableError(tr('An entity needs a "name".'), tr("Mend or delete it."))
    title = f"{name} ({sort})" if sort else name
    check_text(title, marked("Entity name"), KIB)
    kind = named_kind(sort)
    observations = [text for text in texts_in(fields, "observations") if text.strip()]
    if not observations:
        return [Entry(title, line, "Entities", kind)]
    return [Entry(text, line, title, kind) for text in observations]
