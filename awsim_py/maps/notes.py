"""What the reader repaired or left out, gathered into one warning per kind."""

EXAMPLES = 5


class Notes:
    def __init__(self) -> None:
        self._ids: dict[str, list[object]] = {}

    def add(self, text: str, *ids: object) -> None:
        """Note a kind of oddity, and the elements that show it."""
        self._ids.setdefault(text, []).extend(ids)

    def add_each(self, text: str, ids: list[int]) -> None:
        """Note an oddity only if some element shows it."""
        if ids:
            self.add(text, *ids)

    def warnings(self) -> tuple[str, ...]:
        return tuple(_sentence(text, list(dict.fromkeys(ids))) for text, ids in self._ids.items())


def _sentence(text: str, ids: list[object]) -> str:
    if not ids:
        return text
    more = f" and {len(ids) - EXAMPLES} more" if len(ids) > EXAMPLES else ""
    return f"{text}: {', '.join(map(str, ids[:EXAMPLES]))}{more}."
