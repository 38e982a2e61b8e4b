"""The text of a table, which a notebook shows as the table."""


class TableText(str):
    """A string of Markdown, HTML or LaTeX.

    Attributes
    ----------
    caption, note : str
        The table's caption and the note under it, as plain text.
    """

    language: str
    caption: str
    note: str

    def _repr_html_(self) -> str | None:
        return str(self) if self.language == "html" else None

    def _repr_markdown_(self) -> str | None:
        return str(self) if self.language == "markdown" else None
